package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/goccy/go-yaml"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/fault"
)

const (
	testPath = "/project/daybook.yaml"
	minimal  = "datasets:\n  access:\n    source: ./raw\n    format: s3access\n"
	onAthena = "engine: athena\nwarehouse: s3://tables/w/\ndatasets:\n  access:\n    source: s3://logs/raw/\n    format: s3access\n"
)

func mustParse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse(testPath, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantUsage(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil || fault.Classify(err) != fault.Usage {
		t.Fatalf("got %v, want a usage error", err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q lacks %q", err, part)
		}
	}
}

func TestLoadFillsInDefaults(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	_, err := Load(FileName)
	wantUsage(t, err, FileName, "daybook init")
	_, err = Load(dir)
	wantUsage(t, err, dir)

	if err := os.WriteFile(FileName, []byte(minimal), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := Load(FileName)
	path, aws := filepath.Join(dir, FileName), AWS{Workgroup: "primary", Catalog: "awsdatacatalog", PricePerTB: 5 * cost.Dollar}
	want := &Config{
		Path: path, Engine: Local, Warehouse: dir + "/warehouse", Database: "daybook", TaskQueue: "daybook", AWS: aws,
		Retry: Retry{2 * time.Second, 30 * time.Second},
		Datasets: map[string]*Dataset{
			"access": {Name: "access", Source: dir + "/raw", Format: "s3access", Strategy: Insert, Verify: Checksums, Warehouse: dir + "/warehouse", AWS: aws, ConfigPath: path},
		},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestDatasetsInherit(t *testing.T) {
	const others = "  Other:\n    source: s3://l2\n    format: s3access\n    warehouse: s3://far\n    region: eu-west-1\n" +
		"region: us-east-1\nrole_arn: r\nkms_key: k\nworkgroup: w\ncatalog: c\ncatalog_id: 012345670123\n"
	c := mustParse(t, onAthena+others)
	want := AWS{"us-east-1", "r", "k", "w", "c", "012345670123", 5 * cost.Dollar, "s3://tables/w/_daybook/results/", nil, ""}
	if ds, err := c.Dataset("ACCESS"); err != nil || ds.AWS != want || ds.Warehouse != "s3://tables/w" || ds.Source != "s3://logs/raw" {
		t.Errorf("got %+v, %v", ds, err)
	}
	want.Region, want.ResultLocation = "eu-west-1", "s3://far/_daybook/results/"
	if ds := c.Datasets["other"]; ds.AWS != want || ds.Warehouse != "s3://far" {
		t.Errorf("got %+v", ds)
	}
	if got := mustParse(t, onAthena+others+"result_location: s3://out\n").Datasets["other"].AWS.ResultLocation; got != "s3://out/" {
		t.Errorf("a stated result location became %q", got)
	}
	if names := c.Names(); !slices.Equal(names, []string{"access", "other"}) {
		t.Errorf("Names = %q", names)
	}
	_, err := c.Dataset("nope")
	wantUsage(t, err, `"nope"`, "access, other")
}

func TestFilesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	clean := "engine: local\n" + minimal + "    transactional: true\n    exclude: ['*.md']\n"
	utf16Text := func(high, low int) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + clean)) {
			out = append(out, byte(unit>>high), byte(unit>>low))
		}
		return string(out)
	}
	want := mustParse(t, clean)
	for name, text := range map[string]string{
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE":        utf16Text(0, 8),
		"UTF-16BE":        utf16Text(8, 0),
		"blank lines":     strings.ReplaceAll(clean, "\n", " \t\n\n\t\n\t# caf\xe9\n"),
		"no last newline": strings.TrimSpace(clean),
		"other case":      strings.NewReplacer("engine: local", "Engine: LOCAL", "access", "Access", "source", "SOURCE", "true", "Yes").Replace(clean),
		"tab after colon": strings.ReplaceAll(clean, ": ", ":\t"),
		"document marks":  "%YAML 1.2\n---\n" + clean + "...\n",
		"empty values":    clean + "    header:\n    layout:\ndatabase:\nretry:\n",
		"one pattern":     strings.Replace(clean, "['*.md']", `"*.md"`, 1),
		"JSON":            `{"datasets": {"access": {"source": "raw", "format": "s3access", "transactional": true, "exclude": ["*.md"]}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			if got := mustParse(t, text); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v with %+v", got, got.Datasets["access"])
			}
		})
	}
}

func TestSourcesThatWork(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	for source, want := range map[string]string{
		"~/logs": "/home/u/logs", "./~": "/project/~", ".": "/project", "S3://b/p/": "s3://b/p", "2024": "/project/2024", "1.50": "/project/1.50",
		"warehouse/raw": "/project/warehouse/raw", "warehouse/access2": "/project/warehouse/access2", "my logs": "/project/my logs",
	} {
		if got := mustParse(t, strings.Replace(minimal, "./raw", source, 1)).Datasets["access"].Source; got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestAnchorsAndMerges(t *testing.T) {
	c := mustParse(t, "datasets:\n  a: &base\n    source: one\n    format: s3access\n  b:\n    <<: *base\n    source: two\n  c: *base\nretry: {delay: 5ms}\n")
	if b := c.Datasets["b"]; b.Source != "/project/two" || b.Format != "s3access" || c.Datasets["a"].Name != "a" || c.Datasets["c"].Name != "c" || c.Retry.Delay != 5*time.Millisecond {
		t.Errorf("got %+v and %+v", c, b)
	}
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	swap := func(text, old, replacement string) string { return strings.Replace(text, old, replacement, 1) }
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	for name, c := range map[string]struct {
		text string
		line int
		want string
	}{
		"empty file":           {"# nothing\n", 1, "no datasets"},
		"not a mapping":        {"hello\n", 1, "keys and values"},
		"unknown key":          {minimal + "warehose: w\n", 5, `"warehose": did you mean warehouse?`},
		"unknown inner key":    {"\r\n\r\n" + minimal + "    allow-unparsed: true\r\n", 7, "did you mean allow_unparsed?"},
		"far from any key":     {minimal + "retry:\n  zzzzzzzzzzzz: 1\n", 6, "use one of delay, throttle_delay"},
		"key too far left":     {minimal + "layout: x\n", 5, "belongs to a dataset"},
		"key too far right":    {minimal + "    engine: local\n", 5, "top level"},
		"duplicate key":        {minimal + "    Source: b\n", 5, "duplicate of the key on line 3"},
		"names fold together":  {minimal + "  ACCESS: {source: b, format: s3access}\n", 5, "duplicate of the key on line 2"},
		"list for a value":     {swap(minimal, "./raw", "[a, b]"), 3, "single value"},
		"list of datasets":     {"datasets:\n  - source: a\n", 1, "keys and values"},
		"bad boolean":          {minimal + "    transactional: maybe\n", 5, "true or false"},
		"list for a boolean":   {minimal + "    transactional: [true]\n", 5, "transactional must be a single value"},
		"keys for a number":    {minimal + "    revision: {1: }\n", 5, "revision must be a single value"},
		"fraction":             {minimal + "    revision: 1.5\n", 5, "whole number"},
		"size with a comma":    {minimal + "    batch_size: 1,5GB\n", 5, "1.5GiB"},
		"bad price":            {minimal + "price_per_tb: cheap\n", 5, "6.75"},
		"list in a list":       {minimal + "    exclude:\n      - a\n      - [b]\n", 7, "an item of exclude"},
		"unknown column key":   {minimal + "    columns:\n      - name: a\n        typ: date\n", 7, "did you mean type?"},
		"first of several":     {minimal + "b: 1\na: 1\nc: 1\nretry: 1\n", 5, `unknown key "b"`},
		"time without a unit":  {minimal + "retry:\n  delay: 5\n", 6, "30s"},
		"negative time":        {minimal + "retry:\n  delay: -5s\n", 6, "positive"},
		"tab":                  {swap(minimal, "    format", "\tformat"), 4, "tab"},
		"bad indentation":      {swap(minimal, "    format", "   format"), 4, "indentation"},
		"open quote":           {swap(minimal, "./raw", `"raw`), 3, "quotes"},
		"open bracket":         {minimal + "retry: {delay: 1s,\n", 5, "never closed"},
		"backslashes":          {swap(minimal, "./raw", `"C:\logs"`), 3, "single quotes"},
		"unquoted layout":      {minimal + "    layout: {yyyy}/{MM}/{dd}/\n", 5, "in quotes"},
		"unquoted pattern":     {minimal + "    exclude:\n      - *.md\n", 6, "in quotes"},
		"two documents":        {minimal + "---\nengine: athena\n", 6, "second YAML document"},
		"not UTF-8":            {swap(minimal, "raw", "caf\xe9"), 3, "UTF-8"},
		"unknown engine":       {minimal + "engine: athina\n", 5, "did you mean athena?"},
		"unknown format":       {swap(minimal, "s3access", "s3-access"), 4, "did you mean s3access?"},
		"no format":            {"datasets:\n  a:\n", 2, "no format"},
		"no source":            {"datasets:\n  a:\n    format: s3access\n", 2, "no source"},
		"bad layout":           {minimal + "    layout: '{yyyy}/'\n", 5, "no {MM}"},
		"bad pattern":          {minimal + "    exclude: ['[a']\n", 5, "malformed"},
		"other scheme":         {swap(minimal, "./raw", "gs://b"), 3, "s3://bucket/prefix"},
		"athena, no bucket":    {minimal + "engine: athena\n", 5, "warehouse: s3://"},
		"athena, folder":       {swap(onAthena, "s3://logs/raw/", "raw"), 5, "source: s3://"},
		"athena, profile":      {onAthena + "    source_profile: minio\n", 7, "engine: local"},
		"folder, profile":      {minimal + "    source_profile: minio\n", 5, "is a folder"},
		"folder, own bucket":   {minimal + "    warehouse: s3://b\n", 5, "top level"},
		"bucket, own folder":   {minimal + "    warehouse: w\nwarehouse: s3://b\n", 5, "top level"},
		"local, own warehouse": {minimal + "    warehouse: w\n", 5, "top level"},
		"results in a folder":  {onAthena + "result_location: out\n", 7, "s3://bucket/prefix"},
		"bad dataset name":     {swap(minimal, "access:", "my-logs:"), 2, "letters, digits and _"},
		"bad database name":    {minimal + "database: 1st\n", 5, "start with a letter"},
		"reserved name":        {swap(minimal, "access:", "a__raw:"), 2, "reserved"},
		"long name":            {minimal + "database: " + strings.Repeat("a", 129), 5, "128"},
		"source in its table":  {swap(minimal, "./raw", "warehouse/access/raw"), 3, "move the logs"},
		"source in another":    {onAthena + "  b:\n    source: s3://tables/w/access\n    format: s3access\n", 8, "move the logs"},
		"source is warehouse":  {minimal + "warehouse: raw\n", 3, "folder of its own"},
		"too large":            {minimal + strings.Repeat("#\n", 1<<19), 1, "1 MiB"},
		"long line":            {minimal + "x: " + strings.Repeat("[", 500_000), 5, "16 KiB"},
		"deep brackets":        {minimal + "x: " + strings.Repeat("[", 10_000), 5, "nested"},
		"deep blocks":          {minimal + "x:\n" + strings.Repeat("- ", 5000) + "a", 6, "nested"},
		"many values":          {"x:\n" + strings.Repeat("- a\n", 200_000), 10_001, "more than 20000"},
		"alias expansion":      {bomb, 5, "aliases written out"},
		"alias of itself":      {"a: &a [*a]\n", 1, "no anchor"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse(testPath, []byte(c.text))
			wantUsage(t, err, fmt.Sprintf("%s:%d: ", testPath, c.line), c.want)
		})
	}
}

func TestTheLocalEngineTakesAWarehouseInS3(t *testing.T) {
	c := mustParse(t, "warehouse: s3://tables/w\n"+minimal+"  other: {source: s3://logs, format: alb, warehouse: s3://others}\n")
	access, other := c.Datasets["access"], c.Datasets["other"]
	if c.Engine != Local || access.Warehouse != "s3://tables/w" || other.AWS.ResultLocation != "s3://others/_daybook/results/" {
		t.Errorf("got the engine %s and the datasets %+v and %+v", c.Engine, access, other)
	}

	replacing := minimal + "    layout: '{yyyy}/{MM}/{dd}/{HH}/'\n    partition_by: [hour]\n    strategy: replace\n"
	mustParse(t, replacing)
	_, err := Parse(testPath, []byte("warehouse: s3://tables\n"+replacing))
	wantUsage(t, err, "Glue cannot swap")
}

func TestEveryKeyIsDocumented(t *testing.T) {
	doc, err := os.ReadFile("../../docs/config.md")
	if err != nil {
		t.Fatal(err)
	}
	columnKeys := keysOf(reflect.TypeFor[Columns]().Elem()) // They are on the page about formats.
	for _, key := range allKeys[:len(allKeys)-len(columnKeys)] {
		if !regexp.MustCompile("[`.]" + key + "[`.]").Match(doc) {
			t.Errorf("docs/config.md lacks %s", key)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{minimal, onAthena, "a: &a {b: !!str c}\n? d\n: *a\n<<: [*a]\ne: |\n  f\n"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := Parse(testPath, data); err != nil {
			wantUsage(t, err, testPath+":")
		} else if len(c.Datasets) == 0 {
			t.Error("a config without datasets passed")
		}
	})
}

func TestASyntaxErrorWithoutATokenIsWorded(t *testing.T) {
	if err := syntaxProblem(&yaml.SyntaxError{Message: "cut short"}, nil); !strings.Contains(err.Error(), "cut short") {
		t.Errorf("got %v", err)
	}
}
