# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
name: Run with RDMA devices
description: Run a command in a guest that has two connected rxe_like devices.
inputs:
  run:
    description: The commands, for bash -e.
    required: true
  kernel:
    description: The guest's kernel, as for "rxe-like run --kernel". Leave it out on Ubuntu.
    default: ""
  hosts:
    description: A number of hosts, from 2 to 64, in place of the two devices.
    default: ""
  faults:
    description: One fault a line, in the words of "rxe-like fault add".
    default: ""
  capture:
    description: A file for the packets between the devices, as pcap.
    default: ""
  output:
    description: Directories that the guest may write to, one a line.
    default: ""
  timeout:
    description: Seconds until the guest is stopped.
    default: "3600"
  check:
    description: With "true", run the commands under "rxe-like check".
    default: "false"
  explore:
    description: With "true", use "rxe-like explore", which fails each of the commands' calls in turn.
    default: "false"
  env:
    description: Variables for the commands, one NAME=VALUE a line.
    default: ""
  options:
    description: Any other options of "rxe-like run" or "rxe-like explore", quoted as for a shell.
    default: ""
runs:
  using: composite
  steps:
    # GitHub's machines have KVM, but only root may open it.
    - shell: bash
      run: |
        if [[ -e /dev/kvm && ! -w /dev/kvm ]]; then
          sudo -n chown "$(id -u)" /dev/kvm || true
        fi
    - shell: bash
      env:
        RUN: ${{ inputs.run }}
        KERNEL: ${{ inputs.kernel }}
        HOSTS: ${{ inputs.hosts }}
        FAULTS: ${{ inputs.faults }}
        CAPTURE: ${{ inputs.capture }}
        OUTPUT: ${{ inputs.output }}
        TIMEOUT: ${{ inputs.timeout }}
        CHECK: ${{ inputs.check }}
        EXPLORE: ${{ inputs.explore }}
        VARIABLES: ${{ inputs.env }}
        OPTIONS: ${{ inputs.options }}
      run: |
        each_line() {
          while read -r line; do
            line=${line%$'\r'}
            options+=(${line:+"$1" "$line"})
          done <<<"$2"
        }
        switch() {
          case ${2,,} in
          true) options+=("--$1") ;;
          false | '') ;;
          *) echo "$1 is true or false, not '$2'" >&2; exit 125 ;;
          esac
        }
        options=()
        switch explore "$EXPLORE"
        each_line --timeout "$TIMEOUT"
        each_line --kernel "$KERNEL"
        each_line --hosts "$HOSTS"
        each_line --fault "$FAULTS"
        each_line --capture "$CAPTURE"
        each_line --output "$OUTPUT"
        each_line --env "$VARIABLES"
        switch check "$CHECK"
        # xargs reads quotes, and runs nothing that it finds in them.
        mapfile -d '' -O "${#options[@]}" options < <(xargs -r printf '%s\0' <<<"${OPTIONS//$'\r'}")
        wait $! || exit 125
        "$GITHUB_ACTION_PATH/../../../scripts/ci-run.sh" "${options[@]}" -- bash -ec "$RUN" </dev/null
