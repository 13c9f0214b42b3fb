package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/privacy"
)

func TestAListIsReadAsItWasSaved(t *testing.T) {
	for _, text := range []string{
		"192.0.2.7\nbob@example.com",
		"\ufeffClient IP\r\n 192.0.2.7\u00a0\r\n\r\n\"bob@example.com\"\r\n,\r\n",
		"sep=;\nclient_ip;;\n192.0.2.7;;\nbob@example.com;;\n",
		"# Request 12\nclient_ip\n192.0.2.7\n\ufeffclient_ip\nbob@example.com\u200b\n",
		"\xff\xfe" + strings.Join(strings.Split("192.0.2.7\nbob@example.com\n", ""), "\x00") + "\x00",
	} {
		list := valueList{columns: []string{"client_ip"}}
		require.NoError(t, list.read(strings.NewReader(text)), text)
		require.Equal(t, []string{"192.0.2.7", "bob@example.com"}, list.values, text)
	}
	var list valueList
	require.NoError(t, list.read(strings.NewReader("Jane Doe\n\"Doe, Jane\"\n#7\n007\n\"'t Hooft\"\n\"bot (bob@example.com; x)\"\n")))
	require.Equal(t, []string{"Jane Doe", "Doe, Jane", "#7", "007", "'t Hooft", "bot (bob@example.com; x)"}, list.values)
}

func TestADoubtfulListIsRefusedWithoutItsValues(t *testing.T) {
	for text, want := range map[string]string{
		"bob,2024-01-01":                  "line 1 seems to have several fields",
		"bob\n\"bob\"\tx":                 "line 2 seems to have several fields",
		"192.0.2.7 192.0.2.8":             "several fields",
		"192.0.2.7 # bob":                 "several fields",
		"Bob <bob@example.com>":           "several fields",
		"'bob'":                           "starts with a sign",
		"- bob":                           "starts with a sign",
		`["bob"]`:                         "starts with a sign",
		"1.23457E+11":                     "rounded",
		"bob\nNULL":                       "line 2 is a word for a missing value",
		"bob\nJos\xe9":                    "line 2 is not UTF-8",
		"Requests\nuser\nbob":             "line 2 is a column's name",
		"\nE-mail\nbob@example.com\n1234": "line 2 is unlike the others",
	} {
		list := valueList{columns: []string{"user"}}
		err := list.read(strings.NewReader(text))
		require.ErrorContains(t, err, want, text)
		require.NotRegexp(t, `bob|192`, err.Error())
	}
}

func (s receiptsOnly) addToDataset(lines string) {
	path := filepath.Join(s.dir, "daybook.yaml")
	text, err := os.ReadFile(path)
	s.must(err)
	s.must(os.WriteFile(path, append(text, lines...), 0o644))
}

func TestEraseRefusesAWrongCall(t *testing.T) {
	s := newReceiptsOnly(t)
	s.call(2, "erase 192.0.2.7", "name the column")
	s.call(2, "erase --list --cancel x", "give one of them")
	s.call(2, "erase --list 192.0.2.7", "go with --column")
	s.call(2, "erase --cancel x --dry-run", "no dry run")
	s.call(2, "erase --column remoteip --yes", "nothing to erase")
	s.call(2, "erase --column remoteip --dry-run 192.0.2.7,192.0.2.8", "an argument of its own")
	s.call(0, "erase --column remoteip,requester --dry-run 42", "so short", "Found 0 rows", "letter for letter")
}

func TestAnAddressThatAMaskGivesToOthersIsRefused(t *testing.T) {
	s := newReceiptsOnly(t)
	s.call(0, "erase --column remoteip --dry-run 192.0.2.0")
	s.addToDataset("    mask: {remoteip: truncate_ip}\n")
	s.call(2, "erase --column remoteip --dry-run 192.0.2.7 192.0.2.0", "value 2", "other people's rows")
	s.call(0, "erase --column remoteip --dry-run 192.0.2.7", "may not be found", "run access --replace")
}

func TestInitDoesNotOverwriteRules(t *testing.T) {
	s := newReceiptsOnly(t)
	s.addToDataset("    mask: {remoteip: truncate_ip}\n")
	s.call(2, "init --force --format s3access --source "+filepath.Join(s.dir, "raw"), "has skip_rows or mask")
	s.addToDataset("    transactionl: [false\n")
	s.call(2, "init --force --format s3access --source "+filepath.Join(s.dir, "raw"), "has skip_rows or mask")
}

func TestAClearedColumnComesBackUnlessAMaskRemovesIt(t *testing.T) {
	var settings config.Dataset
	require.Contains(t, comesBackRemark(&settings, []string{"a", "b"}), "hold a and b again. To keep that out, add `mask: {a: remove, b: remove}`")
	require.Contains(t, comesBackRemark(&settings, []string{"unparsed_line"}), "withholds")
	settings.Rules.Mask = map[string]privacy.Mask{"a": privacy.Remove}
	require.Empty(t, comesBackRemark(&settings, []string{"a", "unparsed_line"}))
}
