package local

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/calendar"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/privacy"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/table"
	"github.com/daybook/daybook/internal/table/parquet"
)

// contentID has the size, since an erasure gives a plain table's file its old name.
func contentID(file table.File) string { return fmt.Sprint(file.Recorded, " ", file.Size) }

// Search implements engine.InProcess.
func (e *Engine) Search(ctx context.Context, day calendar.Day, matcher *privacy.Matcher, earlier engine.Search) (engine.Search, error) {
	files, lost, err := e.own.DataFiles(ctx, day)
	if err != nil {
		return nil, err
	}
	found, reader := make([]engine.Found, len(files)), e.newTableReader()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		var known bool
		if found[i], known = earlier[contentID(file)]; !known {
			group.Go(func() (err error) {
				found[i], err = e.searchFile(ctx, reader, file, matcher)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	search := make(engine.Search, len(files))
	for i, file := range files {
		search[contentID(file)] = found[i]
	}
	return search, checkNoneLost(lost)
}

// searchFile also reads the rows that were deleted by position.
func (e *Engine) searchFile(ctx context.Context, reader *tableReader, file table.File, matcher *privacy.Matcher) (found engine.Found, _ error) {
	deleted, err := reader.deletedFrom(ctx, file)
	if err != nil {
		return found, err
	}
	columns := e.spec.Columns
	found.Mentions = map[string]int64{}
	previous, mentions := make([][]byte, len(columns)), make([]bool, len(columns)) // Values often repeat from row to row.
	err = reader.decode(ctx, file, parquet.Selection{Columns: columns}, func(position int64, row []format.Value) error {
		_, hidden := slices.BinarySearch(deleted, position)
		switch matches := matcher.Matches(row); {
		case matches && hidden:
			found.Hidden++
			return nil
		case matches:
			if found.Rows++; !matcher.InColumn(row) {
				found.ByWord++
			}
			return nil
		}
		for i := range row {
			if row[i].Null || len(row[i].Text) == 0 {
				continue
			}
			if !bytes.Equal(row[i].Text, previous[i]) {
				previous[i], mentions[i] = append(previous[i][:0], row[i].Text...), matcher.Mentions(row[i].Text)
			}
			if mentions[i] && hidden {
				found.Hidden++
				break
			} else if mentions[i] {
				found.Mentions[columns[i].Name]++
			}
		}
		return nil
	})
	return found, err
}
