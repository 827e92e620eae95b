# Sourced by the scripts that train: which flags and folder a stage gets, and when it may resume.
. "$(dirname "$0")/common.sh"

# What a stage was started with, and what it last ran to the end with.
started=started.v1.txt finished=finished.v1.txt
# Flags that may change when a stage resumes: how long it runs, where, and what it logs and saves.
may_change='^--(max-epoch|max-update|stop-time-hours|patience|user-dir|cpu|num-workers|distributed-'
may_change+='|log-|no-progress-bar|tensorboard-|wandb-|save-interval|validate-|keep-(interval|last|best))'

# read_flags 'STAGE...' [flags]: each of fairseq's is kept beside the stage that it is for, if any.
read_flags() {
  local stage='' words=() word
  stages=$1 seed=1 name='' dry_run='' curves='' flags=() owners=()
  shift
  for word; do
    [[ $word == --*=* ]] && words+=("${word%%=*}" "${word#*=}") || words+=("$word")
  done
  set -- ${words[@]+"${words[@]}"}
  while (($#)); do
    case $1 in
      --seed | --name | --stage | --tensorboard-logdir)
        [[ ${2:--} != -* ]] || fail "$1 has no value; give one" ;;
    esac
    case $1 in
      --seed) seed=$2 && shift ;;
      --name) name=$2 && shift ;;
      --tensorboard-logdir) curves=$2 && shift ;;
      --stage)
        stage=$2 && shift
        [[ " $stages " == *" $stage "* ]] || fail "--stage is $stage; give one of: $stages" ;;
      --dry-run) dry_run=yes ;;
      --save-dir) fail "each stage has its own --save-dir; give --name, or another RUN" ;;
      *) flags+=("$1") owners+=("$stage") ;;
    esac
    shift
  done
  [[ $seed =~ ^[0-9]{1,9}$ ]] || fail "--seed is $seed; give a whole number"
  [[ $name =~ ^[A-Za-z0-9_]*$ && ! $name =~ ^seed[0-9]+$ ]] ||
    fail "--name is $name; give letters, digits and _, and the seed as --seed"
  seed=$((10#$seed)) seeded=''
  ((seed == 1)) || seeded=-seed$seed
}

# The stages before the first that has flags of its own keep their folders, so variants share them.
folder() {
  local stage named=''
  [[ ${owners[*]-} == *[a-z]* ]] || named=${name:+-$name}
  for stage in $stages; do
    [[ " ${owners[*]-} " != *" $stage "* ]] || named=${name:+-$name}
    [[ $stage != "$1" ]] || break
  done
  echo "$run/$1$named$seeded"
}

best() {
  echo "$(folder "$1")/checkpoint_best.pt"
}

# Seeds share the first one's classifier, unless prepare.sh has trained their own.
find_classifier() {
  classifier=$run/classifier$seeded/checkpoint_best.pt
  [[ -f $classifier ]] || classifier=$run/classifier/checkpoint_best.pt
  [[ -f $classifier || $dry_run ]] || fail "$classifier does not exist; run prepare.sh first"
}

launch() {
  if [[ $dry_run ]]; then
    python -c 'import shlex, sys; print(shlex.join(sys.argv[1:]))' "$@"
  else
    "$@"
  fi
}

# Waits for any other script that is at work in the folder, on a system that has locks.
lock() {
  mkdir -p "$1"
  exec 9>"$1/.lock"
  flock 9 2>/dev/null || true
}

# A flag and its values on each line, with paths from the run's folder, which may move.
settings() {
  local word
  for word; do
    [[ $word == --* ]] && printf '\n%s' "$word" || printf ' %s' "${word#"$run"/}"
  done | sed 1d
}

# fairseq would resume from whatever checkpoint it finds, however that was trained.
refuse_other_settings() {
  local changed
  [[ -f $1/checkpoint_last.pt && -f $1/$started ]] || return 0
  changed=$(comm -3 <(sort -u "$1/$started") <(sort -u <<<"$2") | tr -d '\t' |
    grep -Ev "$may_change" | paste -sd , -) || return 0
  fail "$1 was started with other flags ($changed); repeat those, or give a new --name"
}

# train STAGE [flags]
train() {
  local stage=$1 save place own
  save=$(folder "$stage")
  shift
  set -- --user-dir "$plugin" --optimizer adam --no-epoch-checkpoints $several_gpus "$@"
  for place in ${flags[@]+"${!flags[@]}"}; do
    [[ ${owners[place]:-$stage} != "$stage" ]] || set -- "$@" "${flags[place]}"
  done
  set -- "$@" --seed "$seed" ${curves:+--tensorboard-logdir "$curves/${save##*/}"}
  if [[ ! $dry_run ]]; then
    own=$(settings "$@")
    lock "$save"
    refuse_other_settings "$save" "$own"
    # fairseq would make one more update after --max-update.
    if [[ -f $save/checkpoint_last.pt && -f $save/$finished && $(<"$save/$finished") == "$own" ]]; then
      echo "$save is trained already" >&2
      return
    fi
    rm -f "$save/$finished"
    echo "$own" >"$save/$started"
  fi
  launch fairseq-train "$run/bin" "$@" --save-dir "$save"
  [[ $dry_run ]] || echo "$own" >"$save/$finished"
}

# Neither paper hides words to teach copying.
train_rewriter() {
  train "$1" --unknown-rate 0 "${@:2}"
}
