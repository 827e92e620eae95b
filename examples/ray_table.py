"""Rewrite a Parquet table on a Ray cluster: python ray_table.py TABLE OUT STYLE [MODEL]

RAY_ADDRESS names the cluster; without it, one is started on this machine. The pickled model holds
only its name or folder, which every machine must be able to open.
"""

import os
import sys

import ray

from fairseq_styletx import StyleTransfer

# The engine takes as many threads as Ray gives a worker cores.
CORES_PER_WORKER = 1


class Rewrite:
    def __init__(self, model, style):
        self.model, self.style = model, style

    def __call__(self, batch):
        results = self.model.transfer([text or "" for text in batch["text"]], self.style)
        new = {"rewrite": [r.text for r in results], "status": [r.status for r in results]}
        return batch | new


def main(table, out, style, model=None):
    # Unless told not to, Ray may send its makers statistics.
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray.init(include_dashboard=False)
    # One core is left for reading and writing.
    workers = max(1, int(ray.cluster_resources()["CPU"] - 1) // CORES_PER_WORKER)
    ray.data.read_parquet(table).map_batches(
        Rewrite,
        fn_constructor_args=(StyleTransfer.load(model), style),
        compute=ray.data.ActorPoolStrategy(size=workers),
        num_cpus=CORES_PER_WORKER,
        batch_size=48,
    ).write_parquet(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
