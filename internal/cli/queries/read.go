package queries

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/edit/sqltext"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/source/format"
)

var (
	setting           = regexp.MustCompile(`(?i)^(format|default|matches)\s*:\s*(.*)$`)
	quotedPlaceholder = regexp.MustCompile(`\{\{\s*[\pL_][\pL\d_]*\s*\}\}`)
)

func (f file) read(name string) (*Query, error) {
	q := &Query{Name: name, Path: f.shown, defaults: map[string]string{}}
	if err := q.read(f); err != nil {
		return nil, fault.New(fault.Usage, "%s: %w", cmp.Or(f.shown, f.name), err)
	}
	return q, nil
}

func (q *Query) read(f file) error {
	opened, err := f.in.Open(f.name)
	if err != nil {
		return err
	}
	defer func() { _ = opened.Close() }()
	text, err := sqltext.Read(opened)
	if err != nil {
		return err
	}
	if q.statement, err = onlyQuery(text); err != nil {
		return err
	}
	for _, quoted := range q.statement.Quoted() {
		if found := quotedPlaceholder.FindString(quoted); found != "" {
			return fmt.Errorf("%s is in quotes, where it is not filled in: leave them out, and join it to other text with ||", found)
		}
	}
	if q.Path != "" && q.uses(partsPlaceholder) {
		return errors.New("{{parts}} is kept for built-in queries: give the parameter another name")
	}
	q.Parameters = slices.DeleteFunc(q.statement.Placeholders(), func(name string) bool {
		return name == datasetPlaceholder || name == partsPlaceholder
	})
	return q.readHead(text)
}

// onlyQuery refuses all but one statement that reads.
func onlyQuery(text string) (sqltext.Statement, error) {
	statements, err := sqltext.Split(text)
	switch {
	case err != nil:
		return sqltext.Statement{}, err
	case len(statements) == 0:
		return sqltext.Statement{}, errors.New("there is no statement: write one SELECT")
	case len(statements) > 1:
		return sqltext.Statement{}, fmt.Errorf("%s: a second statement starts here: give each query a file of its own", statements[1].At)
	}
	return statements[0], statements[0].CheckReadOnly()
}

// readHead reads the comments above the statement. The first that is no setting is the title.
func (q *Query) readHead(text string) error {
	lines := strings.Split(strings.ReplaceAll(text, "\r", "\n"), "\n")
	for i, line := range lines[:q.statement.At.Line-1] {
		comment, ok := strings.CutPrefix(strings.TrimLeft(line, " \t\uFEFF"), "--")
		if !ok {
			continue
		}
		comment = strings.TrimSpace(strings.TrimLeft(comment, "-"))
		if found := setting.FindStringSubmatch(comment); found == nil {
			q.Title = cmp.Or(q.Title, comment)
		} else if err := q.set(strings.ToLower(found[1]), found[2]); err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return nil
}

func (q *Query) set(key, value string) error {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(value, ",", " ")))
	switch key {
	case "format":
		for _, name := range words {
			if !slices.Contains(format.Names(), name) {
				return fmt.Errorf("%q is no format: use %s", name, strings.Join(format.Names(), ", "))
			}
		}
		q.Formats = append(q.Formats, words...)
	case "matches":
		q.matches = append(q.matches, words...)
	default:
		name, text, ok := strings.Cut(value, "=")
		if name = strings.ToLower(strings.TrimSpace(name)); !ok || !slices.Contains(q.Parameters, name) {
			return fmt.Errorf("%q is no default of a parameter: write name=value, and {{name}} in the query", value)
		}
		q.defaults[name] = strings.TrimSpace(text)
	}
	return nil
}
