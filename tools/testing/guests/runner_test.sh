#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2016
#
# The runner on the host: its cache, its kernels, its Python interface, and the GitHub action.

. "$(dirname "$0")/run_lib.sh"

TOP=$HERE/../../..
RUNNER=$BUILD/../stage/usr/share/rxe_like/tools/runner

# python [ARG...] <PROGRAM
python()
{
	PYTHONPATH=$RUNNER /usr/bin/python3 -B - "$@"
}

# mock PROGRAM <SCRIPT
mock()
{
	mkdir -p mocks
	{ echo '#!/bin/bash'; cat; } | install /dev/stdin "mocks/$1"
	PATH=$PWD/mocks:$PATH
}

# A container image keeps only whole seconds. The unknown user ends each run before its guest starts.
module_follows_its_source_and_not_its_times()
{
	local source=copy/share/rxe_like
	local run=(copy/bin/rxe-like run --kernel "$KERNEL_DIR" --user no-such-user true)

	export XDG_CACHE_HOME=$SCRATCH/cache
	cp -a "$BUILD/../stage/usr" copy
	cat >"$source/tools/runner/build-module.sh" <<-EOF
		#!/bin/sh
		echo >>"$PWD/builds"
		install -Dt "\$2/rxe_like" "$BUILD/rxe_like/rxe_like.ko"
		[ ! -e "$PWD/broken" ]
	EOF
	touch broken
	expect_status 125 "${run[@]}"
	grep 'does not build' err
	rm broken
	expect_status 125 "${run[@]}"
	expect_eq "$(wc -l <builds)" 2 "builds after a failed one"
	find copy cache -type f -exec touch -d @1000000000 {} +
	expect_status 125 "${run[@]}"
	expect_eq "$(wc -l <builds)" 2 "builds after the times changed"
	sed -i '2{h;d};3G' "$source/rxe_like/main.c"
	touch -d @1000000000 "$source/rxe_like/main.c"
	expect_status 125 "${run[@]}"
	expect_eq "$(wc -l <builds)" 3 "builds after two lines were swapped"
	grep 'no user' err
}

damaged_saved_guest_is_made_again()
{
	local state

	export XDG_CACHE_HOME=$SCRATCH/cache
	expect_status 0 run --accel tcg true
	state=$(echo cache/rxe_like/guests/*/state)
	[[ -f $state ]] || skip "this kernel's guests are not saved"
	truncate -s 1000000 "$state"
	expect_status 3 run --accel tcg sh -c 'exit 3'
	dd if=/dev/zero of="$state" bs=1M count=1 conv=notrunc
	expect_status 0 run --accel tcg cat <<<'the input'
	expect_eq "$(<out)" 'the input'
}

cache_keeps_what_is_in_use()
{
	XDG_CACHE_HOME=$SCRATCH/cache python <<-'EOF'
		from host import cache
		def use(name):
		    return cache.entry(f"things/{name}", "Making", lambda p: (p / "file").touch(), keep=1)
		with use("busy") as busy, use("other") as other:
		    (other / "file").unlink()
		with use("other"):
		    assert (other / "file").exists(), "a missing file is made again"
		with use("busy"), use("new"):
		    assert busy.exists() and not other.exists()
	EOF
}

# The first run falls back from a KVM that does not start. The values go through JSON.
one_process_makes_several_runs()
{
	python "${RUN[@]}" <<-'EOF'
		import sys, tempfile
		from concurrent.futures import ThreadPoolExecutor
		from dataclasses import replace
		from host import options, run
		from host.spec import Result, Spec
		from host.streams import Streams

		def broken_kvm(guest, accel, describe=run.describe_machine):
		    machine = describe(guest, accel)
		    return replace(machine, argv=[a if a != "kvm" else "broken" for a in machine.argv])
		run.describe_machine, run.why_no_kvm = broken_kvm, lambda guest: ""
		base = options.run_spec(options.parse(sys.argv[3:], options.RUN_OPTIONS, ""), sys.argv[1])

		def attempt(accel):
		    spec = replace(base, accel=accel, command=("sh", "-c", f"echo {accel}; exit 4"))
		    assert Spec.from_json(spec.to_json()) == spec
		    with tempfile.TemporaryFile() as file:
		        result = run.run(spec, Streams(None, file.fileno(), file.fileno()))
		        assert Result.from_json(result.to_json()) == result
		        file.seek(0)
		        return result.status, result.error, file.read().decode()

		results = list(ThreadPoolExecutor().map(attempt, ["auto", "tcg", "kvm"]))
		assert results == [
		    (4, "", "rxe-like run: the guest is emulated, and slow: KVM did not start\nauto\n"),
		    (4, "", "tcg\n"), (125, "--accel kvm: KVM did not start", "")], results
	EOF
}

qemu_without_9p_is_named()
{
	mock "qemu-system-$(uname -m)" <<-'EOF'
		[[ $1 != --version ]] || exec echo 'QEMU emulator version 9.0.0'
		echo "qemu: -device virtio-9p-pci: 'virtio-9p-pci' is not a valid device model name" >&2
		exit 1
	EOF
	[[ ! -d $KERNEL_DIR/root ]] || skip "the kernel is for another machine"
	expect_status 125 run true
	grep 'this QEMU lacks 9p' err
}

packages_that_need_each_other()
{
	mock apt-cache <<-'EOF'
		for package; do
			case $package in
			linux-image-generic | linux-modules-7.0.0-1) echo ' Depends: linux-image-7.0.0-1' ;;
			linux-image-7.0.0-1) echo ' Depends: linux-modules-7.0.0-1' ;;
			esac
		done
	EOF
	mock apt-get <<<'[[ $* != *download* ]] || { echo "${*: -3}"; exit 7; }'
	mkdir kernel
	XDG_CACHE_HOME=$SCRATCH/cache expect_status 7 timeout 60 "$RUNNER/apt-kernel.sh" kernel '' generic
	expect_eq "$(<out)" 'linux-headers-7.0.0-1 linux-image-7.0.0-1 linux-modules-7.0.0-1'
}

arm64_kernel_leaves_its_efi_wrappers()
{
	python <<-'EOF'
		import gzip, struct
		from pathlib import Path
		from host.image import expand_image

		plain = b"MZ".ljust(56, b"\0") + b"ARM\x64".ljust(4096, b"\0")
		packed = gzip.compress(plain)
		zboot = struct.pack("<8sII8x40s", b"MZ\0\0zimg", 64, len(packed), b"gzip") + packed + b"pad"
		stub = struct.pack("<60sI4s2xH16x8sI8xI16x", b"MZ", 64, b"PE", 1, b".linux", len(zboot), 128)
		for image in plain, zboot, stub + zboot + b"more sections":
		    Path("image").write_bytes(image)
		    expand_image(Path("image"), {"ARM64": "y"})
		    assert Path("image").read_bytes() == plain
	EOF
}

grave_explanations_come_first()
{
	python >out <<-'EOF'
		import json
		from host.report import epilogue

		def records(device, *reasons):
		    return json.dumps([dict(device=device, reason=reason, time_ns=n, times=1, values={},
		                            qp=n, comm="\x1b[2J", message="What.", remedy="Fix.")
		                       for n, reason in enumerate(reasons)])
		print(epilogue({"why.rl0": records("rl0", *["qp_not_ready"] * 122),
		                "why.rl1": records("rl1", "key_range", "injected", "qp_not_ready")}), end="")
	EOF
	expect_eq "$(grep -v '^ ' out)" "rxe-like run: the failures that rl1 recorded:
key_range: device rl1 qp 0 comm ?[2J
injected: device rl1 qp 1 comm ?[2J
rxe-like run: recorded too, but often harmless:
qp_not_ready: device rl0 qp 0 comm ?[2J (123 like it)"
}

action_passes_every_option()
{
	mkdir -p action/{a/b/c,scripts}
	printf '%s\n' '#!/bin/sh' 'printf "[%s]" "$@"' | install /dev/stdin action/scripts/ci-run.sh
	tac "$TOP/.github/actions/run/action.yml" | sed '/^      run: |$/Q' | tac >step
	# GitHub sets every input, and make has its own meaning for some of these.
	export KERNEL='' HOSTS='' CAPTURE='' OUTPUT='' EXPLORE=false
	export GITHUB_ACTION_PATH=action/a/b/c TIMEOUT=9 CHECK=True FAULTS=$'rl0 drop\r\n\n' \
		VARIABLES=$'A=b "c"\nD=$(e)' OPTIONS=$'--strict\n--user \'f $(g)\''
	expect_status 0 env RUN='make check' bash -eo pipefail step
	expect_eq "$(<out)" "$(printf '[%s]' --timeout 9 --fault 'rl0 drop' --env 'A=b "c"' \
		--env 'D=$(e)' --check --strict --user 'f $(g)' -- bash -ec 'make check')"
	expect_status 0 env EXPLORE=true bash -eo pipefail step
	expect_match "$(<out)" '^\[--explore\]\[--timeout\]'
	expect_status 125 env OPTIONS="--user 'open" bash -eo pipefail step
	expect_status 125 env CHECK=maybe bash -eo pipefail step
}

run_cases module_follows_its_source_and_not_its_times damaged_saved_guest_is_made_again \
	cache_keeps_what_is_in_use one_process_makes_several_runs qemu_without_9p_is_named \
	packages_that_need_each_other arm64_kernel_leaves_its_efi_wrappers \
	grave_explanations_come_first action_passes_every_option
