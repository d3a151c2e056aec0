package sandbox

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// passed are the signals that reach the command when they are sent to overheard.
var passed = []os.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2}

// Inside is the first program in the sandbox. It hands the proxy its listener, and runs the command.
func Inside(command []string) (status int, err error) {
	const controlFD = 3
	unix.CloseOnExec(controlFD)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	file, err := listener.File()
	if err != nil {
		return 0, err
	}
	runtime.LockOSThread() // the filter is this thread's, and so its children's
	if err := errors.Join(forbidTyping(), unix.Sendmsg(controlFD, []byte{0}, unix.UnixRights(int(file.Fd())), nil, 0), file.Close(), listener.Close()); err != nil {
		return 0, err
	}
	heard := listenToGroup()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), proxyVariables(listener)...), os.Stdin, os.NewFile(1, ""), os.Stderr
	if err := cmd.Start(); err != nil {
		return 127, errors.New("the command cannot be run in the sandbox")
	}
	go func() {
		const moment = 40 * time.Millisecond
		for control, number := os.NewFile(controlFD, ""), make([]byte, 1); ; {
			if _, err := control.Read(number); err != nil {
				return
			}
			// One for the whole group, such as Ctrl-C, has reached the command already.
			if time.Sleep(moment); !heard(syscall.Signal(number[0])) {
				_ = cmd.Process.Signal(syscall.Signal(number[0]))
			}
		}
	}()
	_ = cmd.Wait() // the status tells all
	return statusOf(cmd.ProcessState), nil
}

// listenToGroup returns a function that reports, once for each, whether a signal has come to this process too.
func listenToGroup() func(os.Signal) bool {
	var lock sync.Mutex
	signals, heard := make(chan os.Signal, 8), map[os.Signal]int{}
	signal.Notify(signals, passed...)
	go func() {
		for received := range signals {
			lock.Lock()
			heard[received]++
			lock.Unlock()
		}
	}()
	return func(s os.Signal) bool {
		lock.Lock()
		defer lock.Unlock()
		wasHeard := heard[s] > 0
		heard[s] = max(heard[s]-1, 0)
		return wasHeard
	}
}

// forbidTyping keeps the command from typing into the terminal, which the user's own shell would then run.
// A session of its own would do that too, but would take away Ctrl-C and job control.
func forbidTyping() error {
	const (
		number, secondArgument = 0, 24 // in seccomp_data, on a little-endian machine
		ioctl32, ioctlX32      = 54, 0x40000000 | 514
		load, equals, answer   = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	)
	filter := []unix.SockFilter{
		{Code: load, K: number},
		{Code: equals, K: unix.SYS_IOCTL, Jt: 2}, {Code: equals, K: ioctl32, Jt: 1}, {Code: equals, K: ioctlX32, Jf: 3},
		{Code: load, K: secondArgument},
		{Code: equals, K: unix.TIOCSTI, Jt: 2}, {Code: equals, K: unix.TIOCLINUX, Jt: 1},
		{Code: answer, K: unix.SECCOMP_RET_ALLOW},
		{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// This process has no filter on its other threads, so the command must not be able to take it over.
	return errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Prctl(unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program)), 0, 0))
}
