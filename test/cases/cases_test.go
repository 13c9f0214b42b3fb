// Package cases loads small inputs whose right rows are known. Each folder of testdata is one case: daybook.yaml with
// one dataset, its raw files, a query of the table logs, and the rows that it must give, in any order.
// A case that Athena must refuse also has refusal.txt, with words of the error.
package cases

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

func TestInputsGiveTheirRows(t *testing.T) {
	folders, err := os.ReadDir("testdata")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			files := os.DirFS(filepath.Join("testdata", folder.Name()))
			read := func(name string) string {
				content, err := fs.ReadFile(files, name)
				require.NoError(t, err)
				return string(content)
			}
			b := newBed(t, settingsOf(t, read("daybook.yaml"))...)
			require.NoError(t, fs.WalkDir(files, "raw", func(name string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					b.Put(strings.TrimPrefix(name, "raw/"), []byte(read(name)))
				}
				return err
			}))
			days, unmatched, err := b.Dataset.Lines.Days(t.Context())
			require.NoError(t, err)
			require.Empty(t, unmatched)
			for _, d := range days {
				result := b.RunDay(workflows.DayInput{Dataset: testbed.Name, Day: string(d)})
				if refusal, err := fs.ReadFile(files, "refusal.txt"); err == nil && b.Rig != nil {
					require.Equal(t, day.Failed, result.State)
					require.Contains(t, result.Error, strings.TrimSpace(string(refusal)))
					written, err := b.Dataset.Table.Files(t.Context(), d)
					require.NoError(t, err)
					require.Empty(t, written)
					return
				}
				require.Equal(t, day.Complete, result.State, result.Error)
				result = b.Dataset.Audit(t.Context(), d)
				require.Equal(t, day.Complete, result.State, result.Error)
			}
			query := strings.ReplaceAll(strings.TrimSpace(read("query.sql")), "FROM logs", "FROM "+b.Table())
			b.RequireSelect(query, strings.Split(strings.TrimSpace(read("rows.txt")), "\n")...)
		})
	}
}

// settingsOf returns the dataset's lines after its source, in place of which the bed has its own.
func settingsOf(t *testing.T, config string) (settings []string) {
	_, rest, found := strings.Cut(config, "    source: ./raw\n")
	require.True(t, found, "the dataset must start with source: ./raw")
	for line := range strings.Lines(rest) {
		settings = append(settings, strings.TrimSuffix(strings.TrimPrefix(line, "    "), "\n"))
	}
	return settings
}
