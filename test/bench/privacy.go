package main

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/source/loggen"
)

const (
	requestValues = 1000
	// ALB's logs have no user and no cookie, so the load adds them.
	visitorColumns = "    columns: {user: string, cookie: string}\n"
	privacyRules   = `    skip_rows:
      - {user_agent: "ELB-HealthChecker/2.0"}
      - {request_url: {matches: "/healthz$"}}
    mask: {client_ip: truncate_ip, request_url: strip_query, user: hash, cookie: remove}
mask_key: env:DAYBOOK_MASK_KEY
`
)

// requested returns the nth address that a request names. No generator gives it to anyone else.
func requested(n int) string { return fmt.Sprintf("100.64.%d.%d", n/250, 1+n%250) }

// writeValues writes a request's addresses, from the first on, and returns the command that erases them.
func (w workload) writeValues(first int) (args []string, _ error) {
	var values []byte
	for n := range requestValues {
		values = fmt.Appendln(values, requested(first+n))
	}
	return []string{"erase", "--column", "client_ip", "--values-from", "values.txt", "--json"},
		os.WriteFile(filepath.Join(w.dir, "values.txt"), values, 0o644)
}

// rules compares a load with rules and a standing request to the same load with neither. The two take turns.
func (b *bench) rules() error {
	l := albLoad
	named := l
	named.format += "-visitors"
	source, err := b.source(named, func(dir string) error { return writeVisitors(dir, l) })
	if err != nil {
		return err
	}
	plain, ruled := make(samples, b.runs), make(samples, b.runs)
	for i := range b.runs {
		w, err := b.prepare(l, l.config(source)+visitorColumns)
		if err != nil {
			return err
		}
		if plain[i], err = b.compact(w, l.lines); err != nil {
			return err
		}
		if ruled[i], err = b.loadWithRules(l, source); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "round %d: %.2f s without rules, %.2f s with them\n", i+1, plain[i].wall.Seconds(), ruled[i].wall.Seconds())
	}
	fmt.Printf("| %s | No rules | Rules and %d standing values | Slower by (target 15%%) |\n|---|---|---|---|\n", l, requestValues)
	row := func(name string, without, with float64) {
		fmt.Printf("| %s | %.2f s | %.2f s | %.1f%% |\n", name, without, with, 100*(with/without-1))
	}
	row("Time", plain.seconds(), ruled.seconds())
	row("CPU", plain.cpuSeconds(), ruled.cpuSeconds())
	return nil
}

func (b *bench) loadWithRules(l load, source string) (sample, error) {
	w, err := b.prepare(l, l.config(source)+visitorColumns+privacyRules)
	if err != nil {
		return sample{}, err
	}
	w.env = []string{"DAYBOOK_MASK_KEY=a key for the benchmark alone"}
	erase, err := w.writeValues(0)
	if err != nil {
		return sample{}, err
	}
	if _, err := w.measure(b.daybook, append(erase, "--yes")...); err != nil {
		return sample{}, err
	}
	w.Lines -= 3 * l.objects // writeVisitors says which.
	s, err := b.compact(w, w.Lines)
	if err != nil {
		return s, err
	}
	masked, err := b.ask(place{}, fmt.Sprintf(`SELECT count(*) FROM read_parquet(%s)
WHERE client_ip LIKE '198.%%.0' AND request_url NOT LIKE '%%?%%' AND length("user") = 64 AND cookie IS NULL`, sqlgen.String(w.warehouse()+tableFiles)))
	if err == nil && masked[0] != fmt.Sprint(w.Lines) {
		err = fmt.Errorf("%s of %d rows are masked", masked[0], w.Lines)
	}
	return s, err
}

// writeVisitors adds a user and a cookie after the preset's last field. In each object, one line meets each skip rule, and one the request.
func writeVisitors(dir string, l load) error {
	objects, compressor := 0, gzip.NewWriter(nil)
	for key, content := range loggen.Objects(loggen.Spec{Format: l.kind, Seed: 1, Day: day, Lines: l.lines, Objects: l.objects}) {
		var packed bytes.Buffer
		compressor.Reset(&packed)
		for i, line := range strings.Split(strings.TrimSpace(string(content)), "\n") {
			address, _, _ := strings.Cut(strings.SplitN(line, " ", 5)[3], ":")
			switch quoted := strings.SplitN(line, `"`, 5); i {
			case 0:
				line = strings.Replace(line, quoted[3], "ELB-HealthChecker/2.0", 1)
			case 1:
				line = strings.Replace(line, quoted[1], "GET https://www.example.com:443/healthz HTTP/1.1", 1)
			case 2:
				line = strings.Replace(line, address, requested(objects%requestValues), 1)
			}
			id := crc32.ChecksumIEEE([]byte(address))
			_, _ = fmt.Fprintf(compressor, "%s - - - user%d@example.com session=%016x\n", line, id%1e7, uint64(id)*0x9E3779B97F4A7C15) // It writes to memory.
		}
		if err := cmp.Or(compressor.Close(), os.WriteFile(filepath.Join(dir, key+".gz"), packed.Bytes(), 0o644)); err != nil {
			return err
		}
		objects++
	}
	return nil
}
