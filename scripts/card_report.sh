#!/usr/bin/env bash
# Usage: card_report.sh NTTFORGE FOLDER SUITE-FLAG... Measures this machine's GPU into FOLDER.tar.gz.
set -uo pipefail
nttforge=$1 report=$2
shift 2
rm -rf "$report" && mkdir "$report" || exit
status=0

# It goes on past a failure, since the logs of one are the most useful thing to send.
step() {
  "$nttforge" "$@" 2>&1 | tee "$report/$1.txt" || { status=1 && return 1; }
}

step devices
if step probe --require-device; then
  step tune --require-device "$@"
  step verify "$@"
  step bench --steady "$@"
  step explain --log-n 24 --op lde --log-blowup 3 --shift 7 --order nr
  step db export --trials --out "$report/plans.jsonl"
fi
tar -czf "$report.tar.gz" -C "$(dirname "$report")" "$(basename "$report")" || exit
echo "Please send $report.tar.gz"
exit $status
