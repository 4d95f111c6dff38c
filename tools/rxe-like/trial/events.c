// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sees every process end or fault, whoever its parent is, and holds each kill() until released. */
#include <err.h>
#include <fcntl.h>
#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "trial/trial.h"

#define QUEUED_BYTES	(16 << 20)
#define TRACER		"/sys/kernel/tracing/instances/trial"
#define SIGNALS		TRACER "/events/signal/signal_generate"

/* The kernel does not align what follows the two headers. */
#define BODY		NLMSG_LENGTH(sizeof(struct cn_msg))
union message {
	struct nlmsghdr header;
	char bytes[BODY + sizeof(struct proc_event)];
};

bool set(const char *path, const char *value)
{
	FILE *file = fopen(path, "we");

	return file && fputs(value, file) >= 0 && !fclose(file);
}

int exits_listen(void)
{
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_CONNECTOR);
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = CN_IDX_PROC };
	enum proc_cn_mcast_op op = PROC_CN_MCAST_LISTEN;
	struct cn_msg head = { .id = { CN_IDX_PROC, CN_VAL_PROC }, .len = sizeof(op) };
	union message request = { .header = { BODY + sizeof(op), NLMSG_DONE } };

	memcpy(request.bytes + NLMSG_HDRLEN, &head, sizeof(head));
	memcpy(request.bytes + BODY, &op, sizeof(op));
	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ QUEUED_BYTES }, sizeof(int)) ||
	    bind(fd, (void *)&address, sizeof(address)) ||
	    send(fd, &request, request.header.nlmsg_len, 0) < 0)
		err(EXIT_FAILURE, "cannot follow processes");
	return fd;
}

void exits_log(int listener)
{
	struct proc_event event;
	union message message;

	while (recv(listener, &message, sizeof(message), 0) > 0) {
		__auto_type gone = &event.event_data.exit;

		memcpy(&event, message.bytes + BODY, sizeof(event));
		if (event.what == PROC_EVENT_EXIT && gone->process_pid == gone->process_tgid)
			log_add(TRIAL_EXITED, gone->process_pid, gone->exit_code, "");
	}
}

/* Returns NULL if the kernel cannot trace. */
FILE *faults_listen(void)
{
	mkdir(TRACER, 0700);
	set(SIGNALS "/filter", format("sig==%d || sig==%d || sig==%d || sig==%d || sig==%d",
				      SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT));
	set(SIGNALS "/enable", "1");
	return fdopen(open(TRACER "/trace_pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC), "r");
}

/* Returns a thread that has got the signal of a crash since the last call, or 0. */
pid_t faults_next(FILE *listener)
{
	char line[256], *id;

	while (listener && fgets(line, sizeof(line), listener)) {
		id = strstr(line, " pid=");
		if (id)
			return atoi(id + strlen(" pid="));
	}
	if (listener)
		clearerr(listener);
	return 0;
}

/* This applies to the caller and its descendants. Signal 0 only asks whether a process exists. */
int kills_listen(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_kill, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	int fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			 &(struct sock_fprog){ ARRAY_SIZE(steps), steps });

	if (fd < 0)
		err(EXIT_FAILURE, "cannot follow signals");
	return fd;
}

/* A process that signals itself has the victim 0, like one that signals its group. */
bool kill_hold(int listener, struct held_kill *kill)
{
	struct seccomp_notif call = {};
	pid_t victim;

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
		return false;
	victim = call.data.args[0];
	*kill = (struct held_kill){ call.id, victim };
	if (victim > 0 && exists(format("/proc/%d/task/%u", victim, call.pid)))
		kill->victim = 0;
	return true;
}

void kill_release(int listener, const struct held_kill *kill)
{
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &(struct seccomp_notif_resp){
		.id = kill->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE,
	});
}
