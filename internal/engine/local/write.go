package local

import (
	"context"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/table/parquet"
)

// fileBytes ends a file. Only a batch that is larger than Limits wants has more than one.
const fileBytes = 512 << 20

// writeFiles writes the rows that fill gives to the job's folder. With no rows there is no file.
func (e *Engine) writeFiles(
	ctx context.Context, j job, group engine.Group, fill func(context.Context, *queue) error,
) (files []draftFile, _ error) {
	q := newQueue(j.table, group)
	work, ctx := errgroup.WithContext(ctx)
	work.Go(func() error {
		err := fill(ctx, q)
		if err == nil {
			close(q.filled)
		}
		return err
	})
	work.Go(func() error {
		next, err := q.next(ctx)
		for next != nil && err == nil {
			file := draftFile{Key: j.folder + newID() + ".parquet", Values: group.Values}
			err = e.warehouse.Upload(ctx, file.Key, func(to io.Writer) error {
				writer, err := parquet.NewWriter(to, q.columns, j.table.FieldIDs)
				for next != nil && err == nil && (j.oneFile || writer.Size() < fileBytes) {
					next, err = q.writeAndTake(ctx, writer, next)
				}
				if err == nil {
					err = writer.Close()
				}
				file.Rows = writer.Rows()
				cost.From(ctx).Spend(e.priceOfFile(writer.Size()))
				return err
			})
			files = append(files, file)
		}
		if next != nil {
			q.release(next)
		}
		return err
	})
	err := work.Wait()
	return files, err
}

// writeAndTake writes a chunk, and returns the next.
func (q *queue) writeAndTake(ctx context.Context, writer *parquet.Writer, c *chunk) (*chunk, error) {
	err := writer.Write(c.rows)
	if q.release(c); err != nil {
		return nil, err
	}
	return q.next(ctx)
}
