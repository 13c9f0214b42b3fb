//go:build rig

package overview

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/daybook/daybook/internal/day"
)

// inspector frames two reports and writes down what the browser made of each.
const inspector = `<!doctype html><link rel="icon" href="data:,">
<iframe src="/plain" width="1200"></iframe><iframe src="/marked-up" width="1200"></iframe><output></output>
<script>onload = () => document.querySelector("output").textContent = encodeURIComponent(JSON.stringify(
  Array.from(document.querySelectorAll("iframe"), ({contentDocument: d}) => ({
    title: d.title, text: d.body.innerText, barHeight: d.querySelector(".bars rect").getBoundingClientRect().height,
    elements: Array.from(d.querySelectorAll("*"), e => [e.localName, ...e.getAttributeNames()].join(" ")),
  }))))</script>`

// inspect opens the handler's first page in Chromium, and returns what its script wrote to <output>.
func inspect(t *testing.T, mux http.Handler) []byte {
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not on PATH")
	}
	server := httptest.NewServer(mux)
	defer server.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	profile, err := os.MkdirTemp("", "chromium-")
	equal(t, "error", err, nil)
	defer func() { _ = os.RemoveAll(profile) }() // Chromium's children may still be writing to it.
	cmd := exec.CommandContext(ctx, chromium, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
		"--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir="+profile, "--dump-dom", server.URL)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	dom, err := cmd.Output()
	found := regexp.MustCompile(`<output>(.+)</output>`).FindSubmatch(dom)
	if err != nil || found == nil {
		t.Fatalf("chromium: %v\n%s", err, dom)
	}
	encoded, err := url.PathUnescape(string(found[1]))
	equal(t, "error", err, nil)
	return []byte(encoded)
}

func TestChromiumShowsUsersTextAsText(t *testing.T) {
	const (
		name   = `</title><b id="x">a&amp;b</b>`
		source = `s3://logs/"'><img src=/picture>/`
		cause  = `cannot read </p><script>document.title = "ran"</script><!-- & more`
	)
	var otherRequests atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(http.ResponseWriter, *http.Request) { otherRequests.Add(1) })
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, inspector) })
	for path, texts := range map[string][3]string{"/plain": {"a", "b", "c"}, "/marked-up": {name, source, cause}} {
		d := New(texts[0], texts[1], []day.Result{dayResult("2024-01-01", day.Complete, ""), dayResult("2024-01-03", day.Failed, texts[2])}, Window{}, "2024-01-03")
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			equal(t, "error", WriteHTML(w, []*Dataset{d}, time.Time{}), nil)
		})
	}
	var pages [2]struct {
		Title, Text string
		BarHeight   float64
		Elements    []string
	}
	equal(t, "error", json.Unmarshal(inspect(t, mux), &pages), nil)

	plain, markedUp := pages[0], pages[1]
	for _, text := range []string{name, source, cause, "2 of 3 due days not complete", "$0.50"} {
		equal(t, "shows "+text, strings.Contains(markedUp.Text, text), true)
	}
	equal(t, "title", markedUp.Title, "daybook report · "+name)
	equal(t, "elements and attributes", markedUp.Elements, plain.Elements)
	equal(t, "has a script", slices.ContainsFunc(plain.Elements, func(e string) bool { return strings.HasPrefix(e, "script") }), false)
	equal(t, "draws bars", markedUp.BarHeight > 50, true)
	equal(t, "other requests", otherRequests.Load(), 0)
}
