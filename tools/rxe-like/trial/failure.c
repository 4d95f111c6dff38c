// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Brings about the planned failure, while the process that has reached its place waits. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/command.h"
#include "host/unwind.h"
#include "trial/trial.h"

int failure_listen(void)
{
	struct sockaddr_un address = { AF_UNIX, TRIAL_SOCKET };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (bind(fd, (void *)&address, sizeof(address)) || chmod(TRIAL_SOCKET, 0666) ||
	    listen(fd, 1))
		err(EXIT_FAILURE, "%s", TRIAL_SOCKET);
	return fd;
}

/* With --hosts, only the process's own namespace has its device. */
static int add_fault(const struct plan *plan, const struct trial_question *question, pid_t pid)
{
	char *words[sizeof(plan->fault) / 2 + 1] = {}, *rest = format("%s", plan->fault);
	struct args args;

	for (char **word = words; (*word = strsep(&rest, " ")); word++)
		*word = !strcmp(*word, "DEVICE") ? format("%.63s", question->device) :
			!strcmp(*word, "QPN") ? format("%u", question->qpn) :
			!strcmp(*word, "PID") ? format("%d", pid) : *word;
	if (setns(open(format("/proc/%d/ns/net", pid), O_RDONLY), CLONE_NEWNET) ||
	    !freopen("/dev/null", "w", stdout))
		err(EXIT_FAILURE, "cannot join process %d", pid);
	args_split(&args, words);
	return fault_command.run(&args);
}

void failure_inject(int listener, const struct plan *plan)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC), status = 0;
	struct trial_question question;
	struct ucred peer;
	pid_t child;

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) ||
	    recv(fd, &question, sizeof(question), 0) != sizeof(question))
		err(EXIT_FAILURE, "cannot hear the process that is to fail");
	log_add(TRIAL_FAILED, peer.pid, question.next, mappings_of(peer.pid));
	if (*plan->fault) {
		child = fork();
		if (!child)
			_exit(add_fault(plan, &question, peer.pid));
		if (waitpid(child, &status, 0) < 0 || status)
			errx(EXIT_FAILURE, "cannot inject '%s'", plan->fault);
	}
	send(fd, &plan->error, sizeof(plan->error), MSG_NOSIGNAL);
	close(fd);
}
