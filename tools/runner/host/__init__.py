# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The host's side of "rxe-like run". It needs Python 3.9 and only the standard library.

The command executes ../rxe-like-run. From its arguments to the guest's first instruction, in order:

  options.py   turns the arguments into a Spec (spec.py), which rxe-like-run hands to run()
  run.py       is run(), and takes the steps below
  guest.py     gathers what the guest needs, with the next two
  kernel.py    finds or fetches the kernel, which image.py unwraps
  modules.py   builds rxe_like.ko, and lists the modules that the guest loads first
  settings.py  writes down what the guest is to mount and to run
  machine.py   says whether KVM can be used, and describes the computer to QEMU
  channel.py   adds the devices that carry files and streams
  boot.py      makes the initramfs, or finds a booted guest to resume
  qemu.py      starts QEMU, and talks QMP

The guest then runs ../guest/init, supervise and run.sh. Meanwhile channel.py talks to it and
streams.py relays its input and output. At the end verdict.py makes the Result, and
report.py puts it into words.

With --deterministic, repeat.py and exact.py take the place of channel.py, hostfs.py serves the
files, and debug.py starts gdb. explore.py lists the parts of "rxe-like explore".

cli.py handles signals, messages and the exit status. cache.py keeps what is slow to make, and
process.py sees that nothing outlives us.
"""
