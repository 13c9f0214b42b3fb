package config

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/daybook/daybook/internal/source/format"
)

var addition = Dataset{Name: "b", Source: "./b", Format: "alb"}

func TestAddKeepsEveryByte(t *testing.T) {
	const (
		a    = "  a:\n    source: raw # é\n    format: s3access\n"
		flow = `"b": {"source": "./b", "format": "alb", "transactional": false}`
	)
	b := string(renderDataset(addition))
	wide := func(text string) string {
		return strings.NewReplacer("\n    ", "\n        ", "\n  ", "\n    ").Replace("\n" + text)[1:]
	}
	utf16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	// Each is: what is before, what is added, what is after.
	for name, p := range map[string][3]string{
		"last":             {"# mine\ndatasets: # all\n" + a, b, ""},
		"before a key":     {"datasets:\n" + a + "# between\n    # keep: 30d\n", b, "\n# The engine.\nengine: local\n"},
		"no final newline": {"datasets:\n" + strings.TrimSuffix(a, "\n"), "\n" + b, ""},
		"four spaces":      {"Datasets:\n" + wide(a), wide(b), ""},
		"document marks":   {"---\ndatasets:\n" + a, b, "...\n"},
		"anchors":          {"datasets:\n  z: &z\n    source: z\n    format: waf\n  a:\n    <<: *z\n", b, ""},
		"flow entries":     {"datasets:\n  a: {source: x, format: waf}\n", b, ""},
		"flow":             {"# x\ndatasets: {", flow + ",", "a: {source: x, format: waf}} # {\n"},
		"JSON":             {"{\n  \"datasets\": {", flow + ",", "\n    \"a\": {\"source\": \"x\", \"format\": \"waf\"}\n  }\n}"},
		"empty flow":       {"# x\ndatasets: {", flow, "}\n"},
		"no entries":       {"datasets:\n", b, "database: mine\n"},
		"no datasets":      {"database: mine # only\n", "datasets:\n" + b, ""},
		"only a comment":   {"# to do\n", "datasets:\n" + b, ""},
	} {
		for how, save := range map[string]func(string) string{
			"plain":    strings.Clone,
			"CRLF BOM": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
			"UTF-16":   utf16,
		} {
			t.Run(name+"/"+how, func(t *testing.T) {
				path := saveConfig(t, save(p[0]+p[2]), 0o600)
				f, err := Open(path)
				require.NoError(t, err)
				require.NoError(t, f.Add(addition))
				wantFile(t, path, save(p[0]+p[1]+p[2]))
			})
		}
	}
}

func TestAddWritesManyColumnsAsJSON(t *testing.T) {
	path := saveConfig(t, `{"datasets": {"a": {"source": "x", "format": "waf"}}}`, 0o600)
	ds := Dataset{Name: "wide", Source: `./it's "a": {b}, #é`, Format: "jsonl", Include: List{"*/x"}}
	for i := range 200 {
		ds.Columns = append(ds.Columns, format.ColumnSpec{Name: fmt.Sprint("c", i), Type: "string", From: fmt.Sprint(strings.Repeat("K", 80), i)})
	}
	f, err := Open(path)
	require.NoError(t, err)
	require.NoError(t, f.Add(ds, addition))
	got, err := Load(path)
	require.NoError(t, err)
	require.Equal(t, ds.Columns, got.Datasets["wide"].Columns)
	require.True(t, strings.HasSuffix(got.Datasets["wide"].Source, ds.Source[1:]))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.True(t, json.Valid(text))
}

// A new datasets key would replace the merged one.
func TestAddLosesNoDataset(t *testing.T) {
	const text = "<<: {datasets: {a: {source: x, format: waf}}}\n"
	path := saveConfig(t, text, 0o600)
	f, err := Open(path)
	require.NoError(t, err)
	require.ErrorContains(t, f.Add(addition), "no small edit")
	wantFile(t, path, text)
}

func TestAddLeavesTheFileWhenItCannot(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile, want string
		mode            os.FileMode
		ds              Dataset
	}{
		"saved meanwhile": {"# new\n", "someone else", 0o600, addition},
		"read-only":       {"", "read-only", 0o400, addition},
		"a taken name":    {"", "access", 0o600, Dataset{Name: "access", Source: "y", Format: "alb"}},
	} {
		t.Run(name, func(t *testing.T) {
			path := saveConfig(t, minimal, c.mode)
			f, err := Open(path)
			require.NoError(t, err)
			if c.meanwhile != "" {
				require.NoError(t, os.WriteFile(path, []byte(minimal+c.meanwhile), c.mode))
			}
			err = f.Add(c.ds)
			require.ErrorContains(t, err, c.want)
			require.ErrorContains(t, err, "format: alb")
			wantFile(t, path, minimal+c.meanwhile)
		})
	}
	_, err := Open(saveConfig(t, minimal+"    fromat: x\n", 0o600))
	require.ErrorContains(t, err, `unknown key "fromat"`)
}

func TestAnIncludeThatMatchesNothingIsRefused(t *testing.T) {
	for _, pattern := range []string{`""`, "a//b", "../a", `"a/[b"`} {
		_, err := Parse(FileName, []byte(minimal+"    include: ["+pattern+", x]\n"))
		require.ErrorContains(t, err, "the include pattern", pattern)
	}
}
