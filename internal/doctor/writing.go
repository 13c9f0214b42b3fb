package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table"
)

// insert stages a batch and joins it into the engine's target.
func (t *trial) insert(ctx context.Context, into engine.Engine, batch engine.Batch) error {
	if err := t.stopInsert(ctx); err != nil { // That of a check whose time ran out.
		return err
	}
	batch.Workspace = engine.NewPrivateWorkspace(batch.Day)
	if err := into.Stage(ctx, batch); err != nil {
		return err
	}
	prepared, err := into.PrepareInsert(ctx, engine.Insert{Batch: batch, HasFiles: true})
	if err != nil {
		return err
	}
	write, runner := prepared.Write.(engine.Query), t.plain.engine
	t.running = &write
	if write, err = runner.Begin(ctx, write); err != nil {
		if _, refused := errors.AsType[*engine.Refused](err); refused {
			t.running = nil
		}
		return err
	}
	outcome, err := runner.Await(ctx, write)
	if err != nil {
		return err
	}
	t.running = nil
	return outcome.Failure
}

// requireStored compares the plain table with what it should hold after some step.
func (t *trial) requireStored(ctx context.Context, after string, want engine.ObjectCounts) error {
	stored, err := t.plain.engine.CountTable(ctx, anyDay, engine.Selection{})
	if err == nil && !maps.EqualFunc(stored, want, engine.Counts.Matches) {
		return fixBy(fixEngine, "after %s the table holds %v, not %v", after, stored, want)
	}
	return err
}

func (t *trial) checkInsert(ctx context.Context) (string, error) {
	for _, part := range t.lines.overlapping() {
		if err := t.insert(ctx, t.plain.engine, part.Batch); err != nil {
			return "", err
		}
	}
	return "two overlapping inserts left each line in the table exactly once", t.requireStored(ctx, "two overlapping inserts", t.lines.want)
}

// checkGuard hides the day's rows from the join, which would then double them but for the guard.
func (t *trial) checkGuard(ctx context.Context) (string, error) {
	before, err := t.plain.table.Files(ctx, anyDay)
	if err != nil {
		return "", err
	}
	entry, err := t.db.Require(ctx, t.name)
	if err != nil {
		return "", err
	}
	if err := t.db.Glue.Drop(ctx, entry, []glue.Partition{{Values: []string{string(anyDay)}}}); err != nil {
		return "", err
	}
	if err := t.insert(ctx, t.plain.engine, t.lines.first(1).Batch); err != nil {
		return "", err
	}
	after, err := t.plain.table.Files(ctx, anyDay)
	if err == nil && !slices.EqualFunc(before, after, func(a, b store.Object) bool { return a.Key == b.Key }) {
		return "", fixBy(fixEngine, `an insert wrote to a partition that Glue did not have, in spite of its "$partitions" guard`)
	}
	return `the "$partitions" guard kept an insert out of a dropped partition`, err
}

// checkSwap rebuilds the day from fewer objects, so that a query of the old folder shows.
func (t *trial) checkSwap(ctx context.Context) (string, error) {
	own, id, part := t.plain.table, table.NewStagingID(), t.lines.first(1)
	if err := own.Ensure(ctx, anyDay); err != nil { // The guard's check dropped the partition that is to move.
		return "", err
	}
	staging, err := own.Staging(id)
	if err != nil {
		return "", err
	}
	if err := staging.Ensure(ctx, anyDay); err != nil {
		return "", err
	}
	if err := t.insert(ctx, t.plain.engine.Into(id, staging), part.Batch); err != nil {
		return "", err
	}
	swap, err := own.PrepareSwap(ctx, anyDay, id)
	if err != nil {
		return "", err
	}
	outcome, err := own.Apply(ctx, swap)
	if err := errors.Join(err, outcome.Failure); err != nil {
		return "", err
	}
	return "a partition was moved to a rebuilt folder, and the next query read only that", t.requireStored(ctx, "a move of its partition", part.want)
}

// checkIceberg has Athena commit to metadata that daybook wrote, and daybook read what Athena wrote.
func (t *trial) checkIceberg(ctx context.Context) (string, error) {
	iceberg, err := t.wireGenerated(config.Dataset{Name: "_iceberg", Transactional: true, Strategy: t.settings.Strategy})
	if err != nil {
		return "", err
	}
	if err := iceberg.table.Ensure(ctx, anyDay); err != nil {
		return "", err
	}
	if err := t.insert(ctx, iceberg.engine, t.lines.Batch); err != nil {
		return "", err
	}
	files, _, err := iceberg.table.DataFiles(ctx, anyDay)
	if err != nil {
		return "", fixBy(fixIceberg, "daybook cannot read Athena's commit to an Iceberg table: %v", err)
	}
	var rows int64
	for _, file := range files {
		rows += file.Rows
	}
	want := t.lines.want.Total().Rows
	if rows != want {
		return "", fixBy(fixIceberg, "Athena's commit to an Iceberg table shows %d rows in the day, not %d", rows, want)
	}
	return fmt.Sprintf("Athena committed %d rows to an Iceberg table, and daybook found them in its metadata", rows), nil
}

// checkEncryption compares with an object that daybook wrote, since kms_key may be an alias and S3 names the key itself.
func (t *trial) checkEncryption(ctx context.Context) (string, error) {
	want, err := t.keyOf(ctx, t.raw.URL(t.lines.Objects[0].Key))
	if err != nil {
		return "", err
	}
	if want == "" {
		return "", fixBy("use a bucket that supports SSE-KMS", "the store did not encrypt daybook's own object with %s", t.settings.AWS.KMSKey)
	}
	files, err := t.plain.table.Files(ctx, anyDay)
	if err != nil {
		return "", err
	}
	if len(files) == 0 {
		return "", fixBy(fixEngine, "the inserts left no file in the partition's folder")
	}
	for _, file := range files {
		key, err := t.keyOf(ctx, t.db.Warehouse.URL(file.Key))
		if err != nil {
			return "", err
		}
		if key != want {
			return "", fixBy("make that key the warehouse bucket's default encryption, or enforce it in the workgroup",
				"Athena wrote a file whose SSE-KMS key is %q, not %s", key, want)
		}
	}
	return "Athena's files are encrypted with " + want, nil
}

// s3 returns a client for the calls that a store does not make.
func (t *trial) s3() *s3.Client {
	return s3.NewFromConfig(t.session, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil })
}

// keyOf returns an object's SSE-KMS key, or "" if it has none.
func (t *trial) keyOf(ctx context.Context, url string) (string, error) {
	bucket, key, err := store.SplitS3(url)
	if err != nil {
		return "", err
	}
	head, err := t.s3().HeadObject(ctx, &s3.HeadObjectInput{Bucket: &bucket, Key: &key})
	if err != nil {
		return "", fmt.Errorf("reading the encryption of %s: %w", url, err)
	}
	return aws.ToString(head.SSEKMSKeyId), nil
}
