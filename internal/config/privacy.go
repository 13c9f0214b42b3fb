package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/source/bom"
	"github.com/daybook/daybook/internal/source/format"
)

// Privacy is what a dataset keeps out of its table.
type Privacy struct {
	SkipRows unread `yaml:"skip_rows"`
	Mask     unread `yaml:"mask"`
	// MaskKey says where the key is: env:NAME, or the ARN of a secret.
	MaskKey string `yaml:"mask_key"`
	// ArchiveUnmasked lets a masked dataset have archives, which hold the originals.
	ArchiveUnmasked bool `yaml:"archive_unmasked"`
	// Rules are skip_rows and mask, once they are checked.
	Rules privacy.Rules `yaml:"-"`
}

// unread stands for a value that a check reads from its node, since it needs the dataset's columns.
type unread struct{}

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (*unread) UnmarshalYAML(ast.Node) error { return nil }

// ArchiveRefusal says why the dataset may have no archives, or is "".
func (ds *Dataset) ArchiveRefusal() string {
	if !ds.Rules.Masks() || ds.ArchiveUnmasked {
		return ""
	}
	return "an archive would keep in the warehouse the values that " + ds.Name + " masks: " +
		"expire without one, or set archive_unmasked: true in the dataset"
}

func checkMask(ds *Dataset, parent node) error {
	n := parent.at("mask")
	if n.shape == empty {
		return nil
	}
	if n.shape != mapping {
		return n.problem("mask must hold columns and their masks: write each as `client_ip: truncate_ip`, one per line, indented under it")
	}
	f, err := ds.LogFormat()
	if err != nil {
		return err
	}
	masks := map[string]privacy.Mask{}
	for _, column := range n.children {
		masks[column.key] = privacy.Mask(fold(column.text))
	}
	masksSome := false
	for _, column := range n.children {
		if err := privacy.CheckMask(f, privacy.Rules{Mask: masks}, column.key); err != nil {
			return column.problem("mask: %v", err)
		}
		masksSome = masksSome || masks[column.key] != privacy.Keep
	}
	if masksSome {
		ds.Rules.Mask = masks
	}
	if s := ds.Schedule; s != nil && s.Expire != nil && s.Expire.Archive && ds.ArchiveRefusal() != "" {
		return parent.at("schedule").at("expire").at("archive").problem("%s", ds.ArchiveRefusal())
	}
	return nil
}

func checkSkipRows(ds *Dataset, parent node) error {
	n := parent.at("skip_rows")
	if n.shape == empty {
		return nil
	}
	if n.shape != list { // In a mapping, several pairs could mean all of them or any.
		return n.problem("skip_rows must be a list: start each entry with a dash, as in `- {user_agent: ELB-HealthChecker/2.0}`")
	}
	f, err := ds.LogFormat()
	if err != nil {
		return err
	}
	for _, entry := range n.children {
		if entry.shape != mapping || len(entry.children) == 0 {
			return entry.problem("an entry of skip_rows needs columns and their values, as in `- {user_agent: ELB-HealthChecker/2.0}`")
		}
		var conditions []privacy.Condition
		for _, pair := range entry.children {
			condition, err := ds.conditionOf(f, pair)
			if err != nil {
				return err
			}
			conditions = append(conditions, condition)
		}
		slices.SortFunc(conditions, compareConditions)
		ds.Rules.Skip = append(ds.Rules.Skip, conditions)
	}
	// Their order means nothing, so a change of it is no change of rules.
	slices.SortFunc(ds.Rules.Skip, func(a, b []privacy.Condition) int { return slices.CompareFunc(a, b, compareConditions) })
	return nil
}

func compareConditions(a, b privacy.Condition) int {
	return cmp.Or(cmp.Compare(a.Column, b.Column), cmp.Compare(a.Equals+a.SHA256, b.Equals+b.SHA256), cmp.Compare(a.Matches, b.Matches))
}

func (ds *Dataset) conditionOf(f *format.Format, pair node) (condition privacy.Condition, err error) {
	switch pattern := pair.at("matches"); {
	case curlyQuoted.MatchString(pair.text + pattern.text):
		return condition, pair.problem(`skip_rows: the value of %s is in curly quotes, which YAML takes for a part of it: use straight ones, as in "x"`,
			pair.key)
	case strings.Contains(pattern.text, "\b"):
		return condition, pair.problem(`skip_rows: in double quotes, YAML reads \b as a backspace: put the pattern for %s in single quotes`, pair.key)
	case matchesAnyText(pattern.text):
		return condition, pair.problem("skip_rows: the pattern for %s can match an empty part of any text, so it would skip every row: "+
			"look for a stray | or *, or write . for any value", pair.key)
	case pair.shape == scalar && pair.text != "":
		mask, masked := ds.Rules.Mask[pair.key]
		condition, err = privacy.Equals(f, pair.key, pair.text, masked && mask != privacy.Keep)
	case len(pair.children) == 1 && pattern.text != "":
		condition, err = privacy.Matches(f, pair.key, pattern.text)
	default:
		return condition, pair.problem(`skip_rows: %s needs one value, or a pattern as in {matches: "/healthz$"}: `+
			"write an entry for each of several values", pair.key)
	}
	if err != nil {
		return condition, pair.problem("skip_rows: %v", err)
	}
	return condition, nil
}

var curlyQuoted = regexp.MustCompile(`^[“„‘].*[”“’]$`)

func matchesAnyText(pattern string) bool {
	compiled, err := regexp.Compile(pattern)
	if pattern == "" || err != nil {
		return false
	}
	found := compiled.FindStringIndex("\x00") // No pattern is written for this text.
	return found != nil && found[0] == found[1]
}

// EnvPrefix starts a mask_key that names an environment variable.
const EnvPrefix = "env:"

var keyPlace = regexp.MustCompile(`^(env:[A-Za-z_][A-Za-z0-9_]*|arn:aws[a-z-]*:secretsmanager:[a-z0-9-]+:[0-9]{12}:secret:.+)$`)

// expandedKey is what a shell makes of env:$DAYBOOK_MASK_KEY. It would pass for a name, and errors would show it.
var expandedKey = regexp.MustCompile(`^env:[0-9a-fA-F]{32,}$`)

func (c *Config) checkMaskKey(root node) error { return checkKeyPlace(&c.MaskKey, root) }

// checkKeyPlace does not quote a wrong value, which may be the key itself.
func checkKeyPlace(place *string, parent node) error {
	if *place = strings.TrimSpace(*place); *place != "" && !keyPlace.MatchString(*place) || expandedKey.MatchString(*place) {
		return parent.at("mask_key").problem("mask_key says where the key is, and never holds it: " +
			"write env:DAYBOOK_MASK_KEY, or the ARN of a secret in Secrets Manager")
	}
	return nil
}

func (c *Config) checkHash(ds *Dataset, n node) error {
	if err := checkKeyPlace(&ds.MaskKey, n); err != nil {
		return err
	}
	switch ds.MaskKey = cmp.Or(ds.MaskKey, c.MaskKey); {
	case !ds.Rules.Hashes():
		return nil
	case c.Engine == Athena:
		return n.at("mask").problem("Athena could hash only with the key in its SQL, where its history shows it: " +
			"set engine: local, which loads the same tables, or use another mask")
	case ds.MaskKey == "":
		return n.at("mask").problem("hash needs a key: add mask_key: env:DAYBOOK_MASK_KEY, or the ARN of a secret in Secrets Manager")
	}
	ds.Rules.Revision = max(1, ds.Revision)
	return nil
}

var rulesKey = regexp.MustCompile(`(?i)^[^#]*\b(?:mask|skip_rows)["']?\s*:`)

// HasRules reports whether a file has skip_rows or mask. If it has a mistake, it goes by its text.
func HasRules(path string) bool {
	if c, err := Load(path); err == nil {
		return slices.ContainsFunc(c.Names(), func(name string) bool { return !c.Datasets[name].Rules.IsZero() })
	}
	data, _ := readStart(path, maxFileSize) // What cannot be read shows no rules.
	text, _ := bom.Decoder().String(string(data))
	return slices.ContainsFunc(splitLines(text), rulesKey.MatchString)
}
