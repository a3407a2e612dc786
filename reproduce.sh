#!/usr/bin/env bash
# Runs studies and writes their reports under outputs/. Needs only Python 3.11 or newer.
#
#   ./reproduce.sh                  every study
#   ./reproduce.sh tracking         only those named
#   ./reproduce.sh --quick          20 runs a cell, into outputs/quick/
#   ./reproduce.sh --seeds          check the verdicts at five seeds, into outputs/seeds/
set -euo pipefail
cd "$(dirname "$0")"

studies=() overrides='' root=outputs command=''
for word in "$@"; do
  case $word in
    --quick) overrides=runs=20 root+=/quick ;;
    --seeds) command=verdicts root+=/seeds ;;
    -h | --help) sed -n '2,7s/^# \{0,1\}//p' reproduce.sh && exit ;;
    *)
      if [[ ! -f conf/study/$word.yaml ]]; then
        echo "reproduce.sh: '$word' is not --quick, --seeds or a study:" $(basename -s .yaml conf/study/*) >&2
        exit 2
      fi
      studies+=("$word")
      ;;
  esac
done
# The two longest come first.
[[ ${#studies[@]} -gt 0 ]] || studies=(league sde $(basename -s .yaml conf/study/* | grep -vxE 'league|sde'))

source .ci/venv.sh .

reproduce() {
  echo "== $1"
  tftrun $command "study=$1" "out=$root/$1" $overrides || return
  [[ -n $command ]] || tftrun report "$root/$1"
}
if [[ ${#studies[@]} -eq 1 ]]; then
  reproduce "${studies[0]}"
  exit
fi

# Two studies at a time share the cores, since each plans, compiles and analyses on only one.
# A study's text is printed when it ends.
overrides+=" workers=$(python -c 'import loky; print((loky.cpu_count() + 1) // 2)')"
export -f reproduce
export command root overrides
echo "Playing ${studies[*]}" >&2
printf '%s\n' "${studies[@]}" |
  xargs -n 1 -P 2 bash -c 'text=$(reproduce "$0" 2>&1); status=$?; echo "$text"; exit $status' || exit 1
