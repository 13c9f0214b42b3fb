//go:build rig

package chaos

import (
	"bytes"
	"math/rand/v2"
	"net/http"
)

func (c *call) stages() bool {
	return c.copies() || c.Operation == "CreateTable" && bytes.Contains(c.body, []byte("__raw_"))
}

// cleans is true for the removal of copies and of raw tables.
func (c *call) cleans() bool {
	return (c.Operation == "DeleteObjects" || c.Operation == "DeleteTable") && bytes.Contains(c.body, []byte("__raw")) && !c.probes()
}

func loseStagingReply(tr *trial, dice *rand.Rand, fired func()) {
	tr.burst(dice.IntN(3), lostReplies(dice), (*call).stages, (*call).loseReply, fired)
}

// killAt kills the worker once one such call has taken effect.
func killAt(matches func(*call) bool) func(*trial, *rand.Rand, func()) {
	return func(tr *trial, dice *rand.Rand, fired func()) {
		alone := func(c *call) bool { return matches(c) && !tr.stalled.Load() }
		tr.burst(dice.IntN(2), 1, alone, func(c *call) {
			c.perform()
			tr.replaceWorker(true)
			panic(http.ErrAbortHandler)
		}, fired)
	}
}

func (tr *trial) workspaces() string { return warehouseFolder + tr.dataset + "__raw/" }

// probes is true for the removal of the empty file that shows that copies can be removed.
func (c *call) probes() bool { return bytes.Contains(c.body, []byte("__raw/probe")) }
