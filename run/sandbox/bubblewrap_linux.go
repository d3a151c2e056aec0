package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"overheard/internal/within"
)

// Check says what to install if there is no sandbox.
func Check() error {
	if _, err := exec.LookPath("bwrap"); err != nil {
		return errors.New("there is no sandbox, so nothing was run\nInstall bubblewrap: apt install bubblewrap, or dnf install bubblewrap")
	}
	return nil
}

// private are the folders that the sandbox has its own of, as they hold the sockets of agents and daemons.
var private = []string{"/tmp", "/var/tmp", "/run", "/dev", "/proc"}

// sockets lists those that are bound to a path now. One can be reached through a folder that is read-only.
func sockets() (paths []string) {
	table, _ := os.ReadFile("/proc/net/unix") // those that the environment names are hidden anyway
	for line := range strings.Lines(string(table)) {
		if at := strings.Index(line, " /"); at >= 0 {
			if path, err := filepath.EvalSymlinks(strings.TrimSuffix(line[at+1:], "\n")); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// mounts returns bubblewrap's arguments for the file system. It names no path that does not exist, for which bubblewrap would make one on the host.
func (s *Sandbox) mounts(m *masks) []string {
	args := []string{"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"}
	for _, folder := range private[:3] {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() {
			args = append(args, "--tmpfs", folder)
		}
	}
	// A writable folder that holds /tmp would bring the host's back.
	writable := slices.DeleteFunc(slices.Clone(s.Writable), func(path string) bool {
		return slices.ContainsFunc(private, func(folder string) bool { return within.Folder(folder, path) })
	})
	const mayWrite, mayRead, isHidden = 1, 2, 3
	needed := append(slices.Clone(s.Needed), "/run/current-system")
	access := map[string]int{s.Own: mayWrite}
	for level, paths := range [][]string{mayWrite: writable, mayRead: slices.Concat(needed, s.ReadOnly), isHidden: slices.Concat(s.Hidden, sockets())} {
		for _, path := range paths {
			// Nothing can be mounted on a link, but in a private folder there is none.
			if info, err := os.Lstat(path); err == nil && (info.Mode().Type() != fs.ModeSymlink && !within.Any(path, private) || within.Any(path, private) && within.Any(path, slices.Concat(writable, needed))) {
				access[path] = level
			}
		}
	}
	// A mount point cannot be renamed, so no folder above a guarded path can be swapped for another.
	for path, level := range maps.Clone(access) {
		for folder := filepath.Dir(path); level > mayWrite && within.Any(folder, writable) && access[folder] == 0; folder = filepath.Dir(folder) {
			access[folder] = mayWrite
		}
	}
	for _, path := range slices.Sorted(maps.Keys(access)) { // a folder before all in it
		above := 0
		for folder := filepath.Dir(path); folder != "/"; folder = filepath.Dir(folder) {
			above = max(above, access[folder])
		}
		switch info, err := os.Stat(path); {
		case err != nil || above == isHidden || above == mayRead && access[path] != isHidden && path != s.Own:
		case access[path] == mayWrite:
			args = append(args, "--bind", path, path)
		case access[path] == mayRead:
			args = append(args, "--ro-bind", path, path)
		case info.IsDir():
			args = append(args, "--perms", "0000", "--tmpfs", path, "--remount-ro", path)
		default:
			args = append(args, "--ro-bind", m.over(path, info), path)
		}
	}
	return args
}

// Run returns the command's exit status. inside is the command line by which this program runs [Inside].
func (s *Sandbox) Run(inside []string) (status int, err error) {
	m := new(masks)
	if m.folder, err = os.MkdirTemp("", "overheard-masks-"); err != nil {
		return 0, err
	}
	defer m.close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(pair[0]) }()
	theirs := os.NewFile(uintptr(pair[1]), "")
	args := slices.Concat([]string{"--unshare-all", "--die-with-parent", "--cap-drop", "ALL"}, s.mounts(m), []string{"--chdir", s.Dir, "--"}, inside, s.Command)
	cmd := exec.Command("bwrap", args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = s.Env, os.Stdin, s.Stdout, s.Stderr, []*os.File{theirs}
	dropInherited()
	// bubblewrap would end at a signal, and take the command with it. So it inherits them as ignored.
	signal.Ignore(passed...)
	err = errors.Join(cmd.Start(), theirs.Close())
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, passed...)
	defer signal.Stop(signals)
	if err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			_, _ = unix.SendmsgN(pair[0], []byte{byte(received.(syscall.Signal))}, nil, nil, unix.MSG_NOSIGNAL) // it may have ended
		}
	}()
	listener, err := receiveListener(pair[0])
	if err == nil {
		go s.Serve(listener)
	}
	running, ended := context.WithCancel(context.Background())
	lifted := make(chan string, 1)
	go func() {
		path := m.awaitLifted(running)
		if lifted <- path; path != "" {
			signals <- unix.SIGTERM // so that it can put the terminal back
			time.Sleep(time.Second)
			_ = cmd.Process.Kill() // it may have ended
		}
	}()
	_ = cmd.Wait() // the status tells all
	ended()
	if path := <-lifted; path != "" {
		return 0, errors.New(path + " was replaced from outside, which would let the command read it, so that was stopped\nStart it again to go on")
	} else if err != nil {
		return 0, errors.New("the sandbox did not start, so nothing was run\nbubblewrap needs unprivileged user namespaces; in a container, or under Ubuntu's AppArmor, they have to be allowed")
	}
	return statusOf(cmd.ProcessState), nil
}

// dropInherited keeps the files that this process was started with out of the sandbox.
func dropInherited() {
	entries, _ := os.ReadDir("/proc/self/fd") // bubblewrap fails without /proc too
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
}

// receiveListener gets one that is in the sandbox's network, so that the proxy needs no socket there and no process between.
func receiveListener(control int) (net.Listener, error) {
	rights := make([]byte, unix.CmsgSpace(4))
	var n int
	err := error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		_, n, _, _, err = unix.Recvmsg(control, make([]byte, 1), rights, unix.MSG_CMSG_CLOEXEC)
	}
	if err != nil || n == 0 {
		return nil, net.ErrClosed
	}
	messages, err := unix.ParseSocketControlMessage(rights[:n])
	if err != nil {
		return nil, err
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "")
	defer func() { _ = file.Close() }()
	return net.FileListener(file)
}
