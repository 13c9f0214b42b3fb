package overview

import (
	"math"

	"github.com/dustin/go-humanize"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
)

// plot is a bar chart of the recorded days. Its lengths are percentages of its own size.
type plot struct {
	Title, InnerTitle string
	Top, Middle       string // The labels of the scale.
	From, To          calendar.Day
	BarWidth          float64
	Bars              []bar
}

type bar struct {
	X, Height, Inner float64
	State            day.State
	Label            string
}

// series is what one plot shows. Inner, if set, is drawn in front of value.
type series struct {
	title, innerTitle string
	value, inner      func(day.Result) int64
	format            func(int64) string
}

// plots leaves out the days before and after the receipts, which would only squeeze the bars.
func plots(d *Dataset) []plot {
	if len(d.Recorded) == 0 {
		return nil
	}
	spent := series{title: "Cost per day", value: func(r day.Result) int64 { return int64(r.TotalCost.Dollars) },
		format: func(n int64) string { return cost.Dollars(n).String() }}
	switch {
	case d.Totals.Dollars > 0:
	case d.Totals.BytesScanned > 0 || d.Totals.Queries == 0:
		spent = series{title: "Bytes read per day", value: func(r day.Result) int64 { return r.TotalCost.BytesScanned },
			format: cost.FormatBytes}
	default:
		spent = series{title: "Queries per day", value: func(r day.Result) int64 { return r.TotalCost.Queries }, format: humanize.Comma}
	}
	rows := series{title: "Rows per day", value: func(r day.Result) int64 { return r.TargetRows }, format: humanize.Comma}
	size := series{title: "Raw bytes per day", value: func(r day.Result) int64 { return r.RawBytes },
		innerTitle: "as Parquet", inner: func(r day.Result) int64 { return r.TableBytes }, format: cost.FormatBytes}
	return []plot{rows.plot(d.Recorded), size.plot(d.Recorded), spent.plot(d.Recorded)}
}

func (s series) plot(days []day.Result) plot {
	var highest int64
	for _, day := range days {
		highest = max(highest, s.value(day))
		if s.inner != nil {
			highest = max(highest, s.inner(day))
		}
	}
	top := roundUp(highest)
	p := plot{
		Title: s.title, InnerTitle: s.innerTitle, Top: s.format(top), Middle: s.format(top / 2),
		From: days[0].Day, To: days[len(days)-1].Day,
	}
	slots := int64(calendar.Count(p.From, p.To))
	const narrowest, widest = 0.3, 12
	p.BarWidth = min(max(percent(4, 5*slots), narrowest), widest)
	for _, day := range days {
		centre := percent(2*int64(calendar.Count(p.From, day.Day))-1, 2*slots)
		b := bar{X: centre, Height: percent(s.value(day), top), State: day.State, Label: string(day.Day) + ": " + s.format(s.value(day))}
		if s.inner != nil {
			b.Inner = percent(s.inner(day), top)
			b.Label += ", " + s.format(s.inner(day)) + " " + s.innerTitle
		}
		p.Bars = append(p.Bars, b)
	}
	return p
}

func percent(part, whole int64) float64 { return math.Round(1e5*float64(part)/float64(whole)) / 1e3 }

// roundUp returns a round number of at least n, whose half is round too.
func roundUp(n int64) int64 {
	for unit := int64(1); unit <= math.MaxInt64/100; unit *= 10 {
		for _, step := range []int64{2, 4, 6, 8, 10, 12, 16} {
			if step*unit >= n {
				return step * unit
			}
		}
	}
	return n
}
