package overview

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
)

//go:embed page.html page.css
var pageFiles embed.FS

// signs tell the states apart where colour does not.
var signs = map[day.State]string{day.Empty: "–", day.Open: "○", day.Dropped: "∅", day.Pending: "…", day.Failed: "✕", day.Mismatch: "≠"}

// WriteHTML writes the datasets as one page that needs no script and no other file.
func WriteHTML(w io.Writer, datasets []*Dataset, now time.Time) error {
	page, err := template.New("page.html").Funcs(template.FuncMap{
		"grouped":  humanize.Comma,
		"number":   func(n int) string { return humanize.Comma(int64(n)) },
		"counted":  func(n int, noun string) string { return english.Plural(n, noun, "") },
		"queries":  func(n int64) string { return english.Plural(int(n), "query", "") },
		"size":     cost.FormatBytes,
		"share":    func(part, whole int64) string { return fmt.Sprintf("%.0f%%", percent(part, whole)) },
		"states":   func() []day.State { return States },
		"class":    func(s day.State) string { return strings.ReplaceAll(string(s), " ", "-") },
		"sign":     func(s day.State) string { return signs[s] },
		"troubled": func(s day.State) bool { return s == day.Failed || s == day.Mismatch },
		"column":   func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }, // Monday is first.
		"remark":   DayRemark,
		"plots":    plots,
		"strips":   stripsOf,
	}).ParseFS(pageFiles, "page.html", "page.css")
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		Datasets []*Dataset
		Now      time.Time
	}{datasets, now.UTC()})
}
