# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
name: Run with RDMA devices
description: Run a command in a guest that has two connected rxe_like devices. Needs Debian 12.
inputs:
  run:
    description: The commands, for bash -e.
    required: true
  kernel:
    description: The guest's kernel, 6.12 or 6.1.
    default: "6.12"
  faults:
    description: One fault a line, in the words of "rxe-like fault add".
    default: ""
  capture:
    description: A file for the packets between the two devices, as pcap.
    default: ""
  output:
    description: A directory that the guest may write to.
    default: ""
  timeout:
    description: Seconds until the guest is stopped.
    default: "3600"
runs:
  using: composite
  steps:
    - shell: bash
      env:
        RUN: ${{ inputs.run }}
        KERNEL: ${{ inputs.kernel }}
        FAULTS: ${{ inputs.faults }}
        CAPTURE: ${{ inputs.capture }}
        OUTPUT: ${{ inputs.output }}
        TIMEOUT: ${{ inputs.timeout }}
      run: |
        options=(--kernel "$KERNEL" --timeout "$TIMEOUT")
        options+=(${CAPTURE:+--capture "$CAPTURE"} ${OUTPUT:+--output "$OUTPUT"})
        while read -r fault; do
          options+=(${fault:+--fault "$fault"})
        done <<<"$FAULTS"
        "$GITHUB_ACTION_PATH/../../../scripts/ci-run.sh" "${options[@]}" -- bash -ec "$RUN"
