# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The RPM packages, which "make rpm" builds. They are split as the Debian ones are.

%global dkms_source /usr/src/%{name}-%{version}
%global about rxe_like turns any network interface into a RoCEv2 device, on which\
unmodified RDMA programs and kernel consumers run.
# The runner's scripts for the guest name interpreters that only the guest has to have.
%global __brp_mangle_shebangs_exclude_from ^%{_datadir}/rxe_like/

Name:           rxe-like
Version:        1.0.0
Release:        1%{?dist}
Summary:        Software RoCEv2 device - command
License:        GPL-2.0-only OR BSD-2-Clause
Source0:        rxe-like.tar.gz
BuildRequires:  gcc json-c-devel libmnl-devel make pkgconf-pkg-config rdma-core-devel
BuildRequires:  elfutils-devel valgrind-devel
Requires:       iproute kmod python3 >= 3.9 librxe-like%{?_isa} = %{version}-%{release}
Recommends:     busybox gcc kernel-devel-matched kernel-modules libibverbs-utils librdmacm-utils
Recommends:     glibc-static make tcpdump util-linux util-linux-script xz zstd
%ifarch aarch64
Recommends:     qemu-system-aarch64-core
%else
Recommends:     qemu-system-x86-core
%endif
Suggests:       %{name}-dkms

%description
%{about}

The rxe-like command sets devices up, injects faults and explains failures.
With the recommended packages it also runs any program in a guest.

%package dkms
Summary:        Software RoCEv2 device - kernel module source for DKMS
BuildArch:      noarch
Requires:       dkms kernel-devel-matched
Requires(post): dkms
Requires(preun): dkms
Recommends:     %{name}

%description dkms
%{about}

This package builds the module for each kernel whose headers are installed.

%package -n librxe-like
Summary:        Software RoCEv2 device - library
Requires:       libibverbs%{?_isa}

%description -n librxe-like
%{about}

This library is its provider for libibverbs, and adds masked atomics.

%package -n librxe-like-devel
Summary:        Software RoCEv2 device - development files
Requires:       librxe-like%{?_isa} = %{version}-%{release} rdma-core-devel

%description -n librxe-like-devel
%{about}

This package holds the library's headers, manual pages and pkg-config file.

%prep
%setup -q -n rxe-like

%build
%make_build tools PREFIX=%{_prefix} LIBDIR=%{_libdir}

%install
make install-tools install-runner install-dissector DESTDIR=%{buildroot} PREFIX=%{_prefix} \
	LIBDIR=%{_libdir} WIRESHARK_PLUGINS=%{_libdir}/wireshark/plugins
# rpm finds the dependencies of a library only if it is executable.
chmod +x %{buildroot}%{_libdir}/librxe_like*.so*
mkdir -p %{buildroot}%{dkms_source}
cp -R rxe_like/. %{buildroot}%{dkms_source}
sed 's/#MODULE_VERSION#/%{version}/' debian/rxe-like-dkms.dkms >%{buildroot}%{dkms_source}/dkms.conf

# A kernel that DKMS skips, or has no headers for, must not fail the installation.
%post dkms
dkms add -m %{name} -v %{version} --rpm_safe_upgrade || :
dkms install -m %{name} -v %{version} || :

%preun dkms
dkms remove -m %{name} -v %{version} --all --rpm_safe_upgrade || :

%files
%license LICENSE
%doc docs/*
%{_bindir}/rxe-like*
%{_datadir}/bash-completion/completions/rxe-like
%{_datadir}/rxe_like
%{_libdir}/wireshark/plugins/rxe_like.lua
%{_mandir}/man[18]/*

%files dkms
%license LICENSE
%{dkms_source}

%files -n librxe-like
%license LICENSE
%config(noreplace) %{_sysconfdir}/libibverbs.d/rxe_like.driver
%{_libdir}/libibverbs/librxe_like*
%{_libdir}/librxe_like.so.*
%{_libdir}/librxe_like_check.so
%{_libdir}/librxe_like_preload.so

%files -n librxe-like-devel
%{_includedir}/infiniband/rxe_like*
%{_libdir}/librxe_like.so
%{_includedir}/rxe_like_exp
%{_libdir}/pkgconfig/librxe_like*.pc
%{_mandir}/man[37]/*
