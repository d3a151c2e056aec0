// Overheard-hook is what the clients run on every call. It passes the work to
// overheard's resident process, and fails closed when there is none to be had.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"overheard/guard/wire"
)

var errUsage = errors.New("this program is for the clients to run; see 'overheard guard --help'")

func main() {
	resident, err := wire.Here()
	flag.StringVar(&resident.Home, "home", resident.Home, "stands in for OVERHEARD_HOME")
	flag.Parse()
	status := 0
	if err == nil {
		status, err = run(resident, flag.Args())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "overheard-hook:", err)
		status = 2
	}
	os.Exit(status)
}

func run(resident wire.Resident, args []string) (status int, err error) {
	if len(args) < 2 {
		return 0, errUsage
	}
	switch relay := (wire.Relay{Resident: resident, Session: args[1], Out: os.Stdout}); {
	case args[0] == "take" && len(args) == 3:
		value, err := wire.Grant{Folder: args[1], Key: args[2]}.Take()
		if err == nil {
			_, err = os.Stdout.WriteString(value.Reveal())
		}
		return 0, err
	case args[0] == "shell" && len(args) > 2:
		return relay.Run(args[2:])
	case args[0] == "filter":
		return 0, relay.Filter(os.Stdin)
	}
	_, err = os.Stdout.Write(answer(resident, wire.ClientName(args[0]), wire.Event(args[1])))
	return 0, err
}

func answer(resident wire.Resident, client wire.ClientName, event wire.Event) []byte {
	const largest = 64 << 20
	payload, err := io.ReadAll(io.LimitReader(os.Stdin, largest+1))
	payload = wire.TrimMark(payload)
	client, event = wire.Sender(client, event, payload)
	var reply wire.Reply
	if len(payload) > largest {
		err = fmt.Errorf("the payload is larger than %d MiB", largest>>20)
	} else if err == nil {
		reply, err = resident.Ask(wire.Request{Verb: wire.Hook, Client: client, Event: event, Env: os.Environ(), Body: payload})
	}
	switch {
	case err == nil:
		return reply.Body
	case resident.LetsThrough():
		return wire.LetThrough(client, event, err).Bytes(client)
	}
	return wire.Fail(client, event, payload, err).Bytes(client)
}
