//go:build rig

package overview

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/day"
)

var keepPage = flag.String("page", "", "a file for the report of 100 streams, to look at")

// streamsInspector measures the streams at the widths of a desktop and a phone.
const streamsInspector = `<!doctype html><link rel="icon" href="data:,">
<iframe src="/report" width="1200"></iframe><iframe src="/report" width="375"></iframe><output></output>
<script>onload = () => document.querySelector("output").textContent = encodeURIComponent(JSON.stringify(
  Array.from(document.querySelectorAll("iframe"), ({contentDocument: d}) => {
    const box = selector => d.querySelector(selector).getBoundingClientRect()
    const strip = box(".streams svg"), silence = box(".streams rect.silent")
    return {
      names: Array.from(d.querySelectorAll(".streams code"), e => e.innerText),
      remarks: Array.from(d.querySelectorAll(".streams small"), e => e.innerText),
      foreign: d.querySelectorAll("script, img, [onload]").length,
      overflow: d.documentElement.scrollWidth - d.documentElement.clientWidth,
      totalHeight: box(".totals dd").height,
      stripWidth: strip.width, silenceAt: (silence.left - strip.left) / strip.width,
    }
  })))</script>`

const markedUpStream = `"><img src=x onload=a()><b>&amp;/eu-west-1`

// hundredStreams has 400 days, of which the first 30 are dropped and the last is open.
func hundredStreams() (*Dataset, time.Time) {
	const first calendar.Day = "2024-01-01"
	var days []day.Result
	for n := range 400 {
		r := dayResult(first.Add(n), day.Complete, "")
		r.Streams, r.TargetRows = map[string]int64{}, 0
		weekend := n%7 >= 5
		for i := range 100 {
			name, rows := fmt.Sprintf("%012d/eu-west-1", 111122220000+i), int64(1000+37*i+n+n*i%90)
			switch {
			case i == 0 && n < 360:
				name = markedUpStream
			case i == 0, i == 50 && n >= 398, i%10 == 3 && weekend, i%10 == 6 && n < 3*i:
				continue
			case i == 70 && n >= 397, i%20 == 1 && n == 200+i:
				rows = 12
			}
			r.Streams[name], r.TargetRows = rows, r.TargetRows+rows
		}
		r.RawBytes, r.TableBytes, r.Newest = 90*r.TargetRows, 20*r.TargetRows, r.Day.Start().Add(10*time.Hour)
		switch {
		case n < 30:
			r.State, r.TargetRows, r.TableBytes = day.Dropped, 0, 0
		case n == 399:
			r.State = day.Open
		}
		days = append(days, r)
	}
	now := days[399].Newest.Add(200 * time.Second)
	d := New("trail", "s3://logs/", days, Window{}, first.Add(398))
	d.Watch(days, Window{}, nil, now)
	return d, now
}

func TestChromiumDrawsAHundredStreamsByFourHundredDays(t *testing.T) {
	d, now := hundredStreams()
	var page bytes.Buffer
	equal(t, "error", WriteHTML(&page, []*Dataset{d}, now), nil)
	equal(t, "is under 500 kB", page.Len() < 500_000, true)
	if *keepPage != "" {
		equal(t, "error", os.WriteFile(*keepPage, page.Bytes(), 0o644), nil)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, streamsInspector) })
	mux.HandleFunc("/report", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page.Bytes()) })
	var frames [2]struct {
		Names, Remarks        []string
		Foreign, Overflow     int
		StripWidth, SilenceAt float64
		TotalHeight           float64
	}
	equal(t, "error", json.Unmarshal(inspect(t, mux), &frames), nil)
	for i, leastWidth := range []float64{600, 200} {
		frame := frames[i]
		if len(frame.Names) != 100 || frame.StripWidth < leastWidth {
			t.Fatalf("%d streams, %v pixels wide", len(frame.Names), frame.StripWidth)
		}
		equal(t, "first streams", frame.Names[:3], []string{markedUpStream, "111122220050/eu-west-1", "111122220070/eu-west-1"})
		equal(t, "remarks", frame.Remarks, []string{"silent since 2024-12-26", "silent since 2025-02-02", "down to 12 rows on 2025-02-01, from 3,986 or more"})
		equal(t, "elements from a name", frame.Foreign, 0)
		equal(t, "the total of rows is on one line", frame.TotalHeight < 65, true)
		equal(t, "pixels past the edge", frame.Overflow, 0)
		equal(t, "where the silence begins, in percent", math.Round(100*frame.SilenceAt), 90)
	}
}
