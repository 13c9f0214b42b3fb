package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/store"
)

const (
	fixLocalRights = "compare the role with deploy/iam/local.json and doctor.json, and see docs/aws.md for KMS and Lake Formation"
	fixStore       = "do not run daybook on this store, which does not behave as the proof assumes, and report this output as a bug"
)

// localChecks try what the local engine needs of S3 and Glue. They make no call to Athena.
func (t *trial) localChecks() []check {
	return []check{
		{name: "scratch", needs: []string{"credentials", "role", "warehouse"}, fix: fixLocalRights, do: t.create},
		{name: "drafts", needs: []string{"scratch"}, fix: fixLocalRights, do: t.checkDrafts},
		{name: "insert", needs: []string{"drafts"}, fix: fixLocalRights, do: func(ctx context.Context) (string, error) {
			return t.loadTwice(ctx, t.plain, "a plain")
		}},
		{name: "iceberg", needs: []string{"insert"}, fix: fixLocalRights, do: func(ctx context.Context) (string, error) {
			iceberg, err := t.wireGenerated(config.Dataset{Name: "_iceberg", Transactional: true})
			if err != nil {
				return "", err
			}
			return t.loadTwice(ctx, iceberg, "an Iceberg")
		}},
	}
}

// loadTwice inserts overlapping batches, and reads the table's files back.
func (t *trial) loadTwice(ctx context.Context, into *scratch, kind string) (string, error) {
	if err := into.table.Ensure(ctx, anyDay); err != nil {
		return "", err
	}
	for _, part := range t.lines.overlapping() {
		part.Workspace = engine.NewPrivateWorkspace(anyDay)
		prepared, err := into.local.PrepareInsert(ctx, engine.Insert{Batch: part.Batch, HasFiles: true})
		if err != nil {
			return "", err
		}
		outcome, err := into.table.Apply(ctx, prepared.Write)
		if err := errors.Join(err, outcome.Failure); err != nil {
			return "", err
		}
	}
	stored, err := into.local.CountTable(ctx, anyDay, engine.Selection{})
	if err == nil && !maps.EqualFunc(stored, t.lines.want, engine.Counts.Matches) {
		return "", fixBy(fixStore, "after two overlapping inserts the table holds %v, not %v", stored, t.lines.want)
	}
	return "two overlapping inserts left each line in " + kind + " table exactly once", err
}

// checkDrafts tries the way of the local engine's files in their real folder, since a policy allows more there than elsewhere.
func (t *trial) checkDrafts(ctx context.Context) (string, error) {
	url := below(t.settings.Warehouse, "_daybook/drafts/"+t.name)
	drafts, err := t.open(url)
	if err != nil {
		return "", err
	}
	t.places = append(t.places, drafts)
	if err := drafts.Put(ctx, "uploaded", []byte("a draft")); err != nil {
		return "", err
	}
	if err := drafts.Move(ctx, "uploaded", "moved"); err != nil {
		return "", err
	}
	if err := t.abandonUpload(ctx, drafts.URL("unfinished")); err != nil {
		return "", err
	}
	return "a draft was uploaded, copied and deleted, and an unfinished upload was aborted", empty(ctx, drafts)
}

// abandonUpload leaves what a worker does that dies while it uploads. It has no parts, so it costs nothing if it stays.
func (t *trial) abandonUpload(ctx context.Context, url string) error {
	bucket, key, err := store.SplitS3(url)
	if err != nil {
		return err
	}
	input := &s3.CreateMultipartUploadInput{Bucket: &bucket, Key: &key}
	if kmsKey := t.settings.AWS.KMSKey; kmsKey != "" {
		input.ServerSideEncryption, input.SSEKMSKeyId = types.ServerSideEncryptionAwsKms, &kmsKey
	}
	if _, err := t.s3().CreateMultipartUpload(ctx, input); err != nil {
		return fmt.Errorf("starting an upload to %s: %w", url, err)
	}
	return nil
}
