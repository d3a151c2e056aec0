//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
)

// scans times a scan of a large tree of real source code, with the findings of an audit to look for.
func (b *bench) scans() error {
	root, err := goRoot()
	if err := cmp.Or(err, b.auditHits(200)); err != nil {
		return err
	}
	size, err := readAll(root)
	if err != nil {
		return err
	}
	var ours, theirs []result
	for range b.rounds {
		// Both find the keys of its tests.
		ours = append(ours, b.measure("", "/bin/sh", "-c", `"$0" scan "$1"; [ $? = 1 ]`, b.overheard, root))
		theirs = append(theirs, b.measure("", b.betterleaks, "dir", root, "--no-banner", "--exit-code", "0"))
	}
	scan, peer := median(ours), median(theirs)
	fmt.Printf("\nGo's source tree, %.0f MB:\n%-28s %s\n%-28s %s, %.1f times as fast\n", size/1e6, "betterleaks dir", peer, "scan", scan, peer.took.Seconds()/scan.took.Seconds())
	return errors.Join(scan.err, peer.err)
}
