//go:build rig

package iam_test

import (
	"testing"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/test/testbed"
)

// widenUnderAView makes a nested view and brings it up to date, and widens a column, all with no permission for Athena.
func widenUnderAView(t *testing.T, u usage) {
	b := testbed.LocalOnS3(t, "format: waf")
	b.KeepVersions()
	b.Put(testbed.Key(1), []byte(`{"timestamp":1704103200000,"webaclId":"w"}`+"\n"))
	u.record(b, "local", run(b, false))
	b.Configure("format: waf", "columns: {n: int}")
	u.record(b, "local", func() { testbed.Must(t, b.Dataset.Table.Ensure(t.Context(), testbed.Day)) })
	b.Configure("format: waf", "columns: {n: string}")
	u.record(b, "local+edit", func() {
		handle, err := edit.Open(t.Context(), b.Project, testbed.Name, "")
		testbed.Must(t, err)
		widening, err := handle.PlanWidening(t.Context())
		testbed.Must(t, err)
		_, err = widening.Run(t.Context(), func(calendar.Day) {})
		testbed.Must(t, err)
	})
}
