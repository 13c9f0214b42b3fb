package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cli/overview"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/retention"
	"github.com/daybook/daybook/internal/store"
)

// pruning is one call of the command.
type pruning struct {
	*app
	consent
	asJSON bool
}

func (a *app) pruneCommand() *cobra.Command {
	p := &pruning{app: a}
	command := &cobra.Command{
		Use:   "prune [DATASET]",
		Short: "Drop the days that are older than keep",
		Long: `Drops each day that is older than its dataset's keep: from the table, with its files, partitions and archive.
The day's receipt stays as dropped, and no run brings it back. Raw logs are not touched.

It shows the plan and asks first. Agreeing also confirms keep for scheduled runs, which then drop days as they age.`,
		Example: "  daybook prune --dry-run\n  daybook prune access --yes",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(command *cobra.Command, args []string) error { return p.run(command.Context(), args) },
	}
	p.addFlags(command)
	addJSONFlag(command, &p.asJSON)
	return command
}

func (p *pruning) run(ctx context.Context, args []string) error {
	opened, names, err := p.openDatasets(args)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return opened.Config.Datasets[name].Keep == "" })
	if len(names) == 0 {
		return fault.New(fault.Usage, "there is no age at which to drop days: add one to the dataset in %s, as in `keep: 400d`",
			opened.Config.Path)
	}
	if err := p.checkCanAsk(p.consent); err != nil {
		return err
	}
	return p.eachDataset(ctx, opened, names, func(d *day.Dataset) error { return p.prune(ctx, d) })
}

func (p *pruning) prune(ctx context.Context, d *day.Dataset) error {
	name, first := d.Config.Name, retention.FirstKept(calendar.Of(time.Now()), d.Config.KeepDays())
	days, err := d.Undropped(ctx, first)
	if err != nil {
		return err
	}
	holdings, err := p.holdingsOf(ctx, d, days)
	if err != nil {
		return err
	}
	for i := range holdings {
		holdings[i].Archived = false // The archive goes too.
	}
	showHoldings(p.planPrinter(p.consent, p.asJSON), holdings, true)
	what := describeHoldings(holdings)
	rule := fmt.Sprintf("scheduled runs drop each day of %s that is more than %s old", name, english.Plural(d.Config.KeepDays(), "day", ""))
	question := fmt.Sprintf("Drop %s, and let %s? This cannot be undone.", what, rule)
	if len(days) == 0 {
		p.note("%s has no day before %s to drop.", name, first)
		question = fmt.Sprintf("Let %s?", rule)
	} else if p.dryRun {
		p.note("Dry run: it would drop %s of %s.", what, name)
	}
	confirmed, unreadable := retention.ConfirmedKeep(ctx, d)
	isNew := unreadable != nil || confirmed != d.Config.KeepDays() // Confirming replaces a damaged record.
	if p.asks() && (len(days) > 0 || isNew) && !p.agrees(ctx, question) {
		return fault.New(fault.Failed, "stopped: nothing of %s was dropped, and its keep was not confirmed", name)
	}
	done := 0
	if !p.dryRun {
		if err = retention.ConfirmKeep(ctx, d); err == nil {
			err = retention.Prune(ctx, d, days, func(n int) { done = n; p.progress("Dropping from "+name, n, len(days)) })
		}
		p.stopLive()
	}
	for i, h := range holdings {
		if p.asJSON {
			err = cmp.Or(err, p.resultJSON(prunedLine{Holding: h, Dropped: i < done}))
		}
	}
	if err == nil && done > 0 {
		p.note("Dropped %s of %s.", what, name)
		p.noteVersionedBucket(d)
	}
	if err == nil && isNew && !p.dryRun {
		p.note("From now on, %s.", rule)
	}
	return err
}

// prunedLine is a day as `prune --json` prints it.
type prunedLine struct {
	day.Holding
	Dropped bool `json:"dropped"`
}

func (a *app) holdingsOf(ctx context.Context, d *day.Dataset, days []calendar.Day) ([]day.Holding, error) {
	defer a.stopLive()
	holdings := make([]day.Holding, len(days))
	for i, date := range days {
		a.progress("Checking "+d.Config.Name, i, len(days))
		var err error
		if holdings[i], err = d.Holding(ctx, date); err != nil {
			return nil, err
		}
	}
	return holdings, nil
}

// showHoldings prints a line for each run of days whose rows have the same other copy.
func showHoldings(show func(string, ...any), holdings []day.Holding, archivesGo bool) {
	for len(holdings) > 0 {
		first := holdings[0]
		n := slices.IndexFunc(holdings, func(h day.Holding) bool { return h.OnlyCopy != first.OnlyCopy || h.Archived != first.Archived })
		if n < 0 {
			n = len(holdings)
		}
		remark := "their raw logs remain"
		switch {
		case first.Archived:
			remark = "only their archives have the raw logs"
		case first.OnlyCopy:
			remark = "NO OTHER COPY, since raw logs are gone, changed, about to expire or not on record"
		}
		if archivesGo && slices.ContainsFunc(holdings[:n], func(h day.Holding) bool { return h.ArchiveBytes > 0 }) {
			remark += ", and the archives go too"
		}
		when := overview.Problem{From: first.Day, To: holdings[n-1].Day}.When()
		show("%s %s: %s: %s", first.Dataset, when, describeHoldings(holdings[:n]), remark)
		holdings = holdings[n:]
	}
}

func describeHoldings(holdings []day.Holding) string {
	var rows, bytes int64
	for _, h := range holdings {
		rows, bytes = rows+h.Rows, bytes+h.TableBytes
	}
	return fmt.Sprintf("%s (%s, %s)", english.Plural(len(holdings), "day", ""), english.Plural(int(rows), "row", ""), cost.FormatBytes(bytes))
}

func (a *app) noteVersionedBucket(d *day.Dataset) {
	if store.IsS3(d.Config.Warehouse) {
		a.note("If the bucket keeps versions, only a rule with NoncurrentVersionExpiration frees their bytes.")
	}
}
