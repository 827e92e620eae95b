def tune_weights(run, job, judge):
    return []
