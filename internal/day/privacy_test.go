package day_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/day"
	. "github.com/daybook/daybook/test/testbed"
)

// This file has what the tests of rules and of erasure share.

// The addresses sort first and last, so that they are in the statistics of their files.
const (
	annIP = "192.0.2.7"
	bobIP = "198.51.100.23"
	cyIP  = "203.0.113.99"

	maskIP    = "mask: {ip: truncate_ip}"
	skipProbe = "skip_rows: [{who: probe}]"
	plain     = "transactional: false"
	iceberg   = "transactional: true"
	byRegion  = "partition_by: [region]"
)

func hitsWith(more ...string) []string {
	settings := []string{"format: jsonl", "layout: '{region}/{yyyy}-{MM}-{dd}-'"}
	if !slices.ContainsFunc(more, func(s string) bool { return strings.HasPrefix(s, "columns:") }) {
		settings = append(settings, "columns: {n: bigint, ip: string, who: string}")
	}
	return append(settings, more...)
}

// hitKey puts odd and even objects in different regions.
func hitKey(n int) string { return []string{"eu/", "us/"}[n%2] + Key(n) }

func hit(n int, ip, who string) string {
	return fmt.Sprintf(`{"n":%d,"ip":%q,"who":%q}`+"\n", n, ip, who)
}

func ann(n int) string   { return hit(n, annIP, "annabel") }
func bob(n int) string   { return hit(n, bobIP, "bob") }
func cy(n int) string    { return hit(n, cyIP, "cyril") }
func probe(n int) string { return hit(n, "198.51.100.1", "probe") }

func putHits(b *Bed, object int, lines ...string) {
	b.T.Helper()
	b.Put(hitKey(object), []byte(strings.Join(lines, "")))
}

// wantHits takes the n of each row.
func wantHits(b *Bed, want string) {
	b.T.Helper()
	b.RequireSelect("SELECT n FROM "+b.Table(), strings.Fields(want)...)
}

// A tally says where a day's records are.
type tally struct {
	rows, skipped, withheld, erased, deleted int64
	otherRules                               bool
}

func wantTally(b *Bed, got day.Result, want tally) {
	b.T.Helper()
	require.Equal(b.T, day.Complete, got.State, got.Error)
	require.Equal(b.T, want, tally{got.TargetRows, got.SkippedRows, got.WithheldRows, got.ErasedRows, got.DeletedRows, got.OtherRules})
	require.Equal(b.T, want.rows+want.skipped+want.withheld+want.erased+want.deleted, got.SourceRows)
}

// wantProven is wantTally for a run's result, and for an audit after it.
func wantProven(b *Bed, got day.Result, want tally) {
	b.T.Helper()
	wantTally(b, got, want)
	audited := audit(b)
	wantTally(b, audited, want)
	require.Zero(b.T, audited.LinesOnlyObjects)
}
