package config

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/goccy/go-yaml/ast"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/bom"
)

// longFlow is the length from which datasets in flow style are written on several lines.
const longFlow = 2000

// File is a config file that datasets can be added to. It may have none yet.
type File struct {
	*Config
	path string
	data []byte
}

// Open reads and checks a config file, in order to add to it.
func Open(path string) (*File, error) {
	data, err := readStart(path, maxFileSize+1)
	if err != nil {
		return nil, fault.New(fault.Usage, "%w: name a config file that this user can read", err)
	}
	f := &File{path: path, data: data}
	if f.Config, err = Parse(path, data); err == nil {
		return f, nil
	}
	// A file with no datasets is sound if it would be so with one.
	trial := []Dataset{{Name: "daybook_trial", Source: "s3://daybook-trial/logs", Format: "s3access"}}
	for _, edited := range insertions(data, trial) {
		if c, err := Parse(path, edited); err == nil && len(c.Datasets) == 1 {
			clear(c.Datasets)
			f.Config = c
			return f, nil
		}
	}
	return nil, err
}

// Add writes the datasets into the file, and keeps every byte that is there. If it fails, the file is as it was.
func (f *File) Add(datasets ...Dataset) error {
	edited, err := f.with(datasets)
	if err == nil {
		err = f.replace(edited)
	}
	if err != nil {
		var lines []byte
		for _, ds := range datasets {
			lines = append(lines, renderDataset(ds)...)
		}
		return fault.New(fault.Usage, "%s was not changed (%w): add this under `datasets:` yourself\n%s",
			f.path, err, bytes.TrimSuffix(lines, []byte("\n")))
	}
	return nil
}

// with returns only a text that has the new datasets, and in which all else means what it did.
func (f *File) with(datasets []Dataset) ([]byte, error) {
	var cause error
	for _, edited := range insertions(f.data, datasets) {
		got, err := Parse(f.path, edited)
		if err != nil {
			cause = cmp.Or(cause, err)
			continue
		}
		count := len(got.Datasets)
		maps.DeleteFunc(got.Datasets, func(name string, _ *Dataset) bool { return f.Datasets[name] == nil })
		if count == len(f.Datasets)+len(datasets) && reflect.DeepEqual(got, f.Config) {
			return edited, nil
		}
	}
	return nil, cmp.Or(cause, errors.New("no small edit adds a dataset and leaves the rest as it is"))
}

// replace refuses to overwrite what was saved since Open, which may be minutes ago.
func (f *File) replace(edited []byte) error {
	target, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(target))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	// The lock makes two inits take turns. Not every file system has one, and the comparison does most of the work.
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX)
	now, err := readStart(target, maxFileSize+1)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, f.data) {
		return errors.New("someone else has just saved it")
	}
	return replaceFile(target, edited)
}

// Overwrite saves a config file. A crash leaves the old content or the new.
func Overwrite(path string, data []byte) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o644) // There is no content to lose.
	}
	if err := replaceFile(path, data); err != nil {
		return fault.New(fault.Usage, "%s was not changed: %w", path, err)
	}
	return nil
}

// insertions returns the texts that may be data with the datasets added, the best first.
func insertions(data []byte, datasets []Dataset) (edited [][]byte) {
	body, syntaxErr := parseYAML(data)
	text, textErr := bom.Decoder().String(string(data))
	encode, encoderErr := encoderOf(text, data)
	if errors.Join(syntaxErr, textErr, encoderErr) != nil {
		return nil
	}
	in := inserter{lines: splitLines(text)}
	in.newline = cmp.Or(in.lines[0][len(strings.TrimRight(in.lines[0], "\r\n")):], "\n")
	for _, ds := range datasets {
		in.entries += string(renderDataset(ds))
	}
	for _, text := range in.texts(body) {
		edited = append(edited, encode(text))
	}
	return edited
}

// inserter puts entries of datasets into a file's lines, in the file's own style.
type inserter struct {
	lines   []string
	newline string
	entries string // As renderDataset writes them.
}

func (in inserter) texts(body ast.Node) []string {
	root, _ := unwrap(body).(*ast.MappingNode)
	colon, value := lookUp(body, "datasets")
	existing, _ := value.(*ast.MappingNode)
	if colon == nil {
		top := 0
		if root != nil && len(root.Values) > 0 {
			top = in.indentAt(lineOf(root.Values[0].Key.GetToken()))
		}
		key := strings.Repeat(" ", top) + "datasets:" + in.newline
		return []string{in.after(len(in.lines), key+in.block(top, 2))}
	}
	if existing != nil && existing.IsFlowStyle {
		return in.intoFlow(existing)
	}
	line := lineOf(colon)
	top, step := in.indentAt(line), 2
	if existing != nil && len(existing.Values) > 0 {
		step = max(1, in.indentAt(lineOf(existing.Values[0].Key.GetToken()))-top)
	}
	return []string{in.after(in.endOfBlock(line), in.block(top, step))}
}

func (in inserter) indentAt(line int) int {
	text := in.lines[line-1]
	return len(text) - len(strings.TrimLeft(text, " "))
}

// endOfBlock returns the last line that is indented under the given one. Comments further out belong to what follows.
func (in inserter) endOfBlock(start int) int {
	end := start
	for line := start + 1; line <= len(in.lines); line++ {
		switch content := strings.TrimSpace(in.lines[line-1]); {
		case content == "":
		case in.indentAt(line) > in.indentAt(start):
			end = line
		case content[0] != '#':
			return end
		}
	}
	return end
}

func (in inserter) after(line int, text string) string {
	before := strings.Join(in.lines[:line], "")
	if before != "" && !strings.HasSuffix(before, "\n") && !strings.HasSuffix(before, "\r") {
		before += in.newline
	}
	return before + text + strings.Join(in.lines[line:], "")
}

// block indents the entries by step for each level, from top.
func (in inserter) block(top, step int) string {
	var out strings.Builder
	for line := range strings.Lines(in.entries) {
		content := strings.TrimLeft(line, " ")
		level := (len(line) - len(content)) / 2
		out.WriteString(strings.Repeat(" ", top+level*step) + strings.TrimSuffix(content, "\n") + in.newline)
	}
	return out.String()
}

// intoFlow puts the entries straight after the opening brace, where no comment or comma can be in the way.
func (in inserter) intoFlow(existing *ast.MappingNode) (texts []string) {
	body, err := parseYAML([]byte(in.entries))
	if err != nil {
		return nil
	}
	entries, err := expand(body)
	if err != nil {
		return nil
	}
	line, comma := lineOf(existing.Start), ", "
	if len(in.entries) > longFlow {
		comma = "," + in.newline + strings.Repeat(" ", in.indentAt(line)+4)
	}
	text := strings.TrimSuffix(entries.flow(comma), "}")
	if len(existing.Values) > 0 {
		text += ","
	}
	for _, edited := range editAt(existing.Start, "{", text).candidates(in.lines[line-1]) {
		texts = append(texts, strings.Join(slices.Concat(in.lines[:line-1], []string{edited}, in.lines[line:]), ""))
	}
	return texts
}

// flow spells n with brackets, and quotes all text, so that JSON stays JSON.
func (n node) flow(comma string) string {
	items := make([]string, len(n.children))
	for i, child := range n.children {
		if items[i] = child.flow(comma); n.shape == mapping {
			items[i] = doubleQuote(child.key) + ": " + items[i]
		}
	}
	switch {
	case n.shape == mapping:
		return "{" + strings.Join(items, comma) + "}"
	case n.shape == list:
		return "[" + strings.Join(items, comma) + "]"
	case n.text == "true" || n.text == "false":
		return n.text
	}
	return doubleQuote(n.text)
}

func doubleQuote(text string) string {
	if quoted := quote(text); quoted != text {
		return quoted
	}
	return `"` + text + `"`
}
