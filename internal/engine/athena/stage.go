package athena

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/engine/sqlgen"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/glue"
	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/source/format"
	"github.com/daybook/daybook/internal/store"
	"github.com/daybook/daybook/internal/table/gluedb"
)

const (
	requestsAtOnce = 32
	maxKeyBytes    = 1024 // S3's limit.
)

// stagedBatch is a batch as its queries see it, and the steps that make that so. Each step is idempotent.
type stagedBatch struct {
	sqlgen.RawBatch
	shapes []shape
	steps  []func(context.Context) error
}

// Stage makes the tables through which queries read exactly the batch's objects, and none that arrives later.
func (e *Engine) Stage(ctx context.Context, batch engine.Batch) error {
	e = e.reading(batch)
	if _, valid := batch.Workspace.Info(); !valid {
		return fault.New(fault.Failed, "%q is not the id of a workspace: restore the state file of %s", batch.Workspace, batch.Day)
	}
	staged, err := e.describe(ctx, batch)
	if err != nil {
		return err
	}
	for _, step := range staged.steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// describe works out how a batch is staged.
func (e *Engine) describe(ctx context.Context, batch engine.Batch) (staged stagedBatch, err error) {
	staged.RawBatch = sqlgen.RawBatch{Day: batch.Day, Names: batch.Names(), Tombstones: batch.Tombstones, Cleared: batch.Cleared}
	if len(e.keys.SQL) > 0 && e.sql.Staging == "" {
		for _, group := range e.keys.Split(batch) {
			staged.Partitions = append(staged.Partitions, group.Values)
		}
	}
	names := make([]string, len(batch.Objects))
	for i, o := range batch.Objects {
		if names[i] = o.Name; strings.ContainsAny(o.Key, "\r\n") {
			return staged, e.unreadable(o, "its key has a line break: copy it to a plain key")
		}
	}
	if batch.Carried {
		staged.Carried = e.addList(&staged, batch.Workspace, names)
		return staged, nil
	}
	if staged.shapes, err = e.shapesOf(ctx, batch.Objects); err != nil {
		return staged, err
	}
	for _, s := range staged.shapes {
		if err := e.addShape(ctx, &staged, batch, s); err != nil {
			return staged, err
		}
	}
	return staged, nil
}

func (e *Engine) addShape(ctx context.Context, staged *stagedBatch, batch engine.Batch, s shape) error {
	if err := e.checkParquetNames(s); err != nil {
		return err
	}
	objects := source.Digest(s.objects)
	p, err := e.placementOf(ctx, batch, e.idOf("placement", objects), s.objects, e.hasShapes())
	if err != nil {
		return err
	}
	inPlace, copied := p.split(batch.Day, s.objects)
	var tables []sqlgen.RawTable
	if len(inPlace) > 0 {
		t := sqlgen.RawTable{Name: e.tableOf(batch.Workspace, e.idOf("folders", objects)), Paths: e.urlsOf(inPlace)}
		if !fitsStatement(t.Paths) {
			t.List = e.addList(staged, batch.Workspace, t.Paths)
			t.Paths = []string{t.Paths[0], t.Paths[len(t.Paths)-1]}
		}
		tables = append(tables, t)
		staged.steps = append(staged.steps, func(ctx context.Context) error { return e.registerFolders(ctx, t.Name, s.header, p.Folders) })
	}
	if len(copied) > 0 || len(inPlace) == 0 {
		id := e.idOf("copies", objects)
		name, folder := e.tableOf(batch.Workspace, id), e.folderOf(batch.Workspace)+id+"/"
		for _, o := range copied {
			if len(e.db.Warehouse.URL(folder+copyName(o))) > maxKeyBytes {
				return e.unreadable(o, "its key is too long for a copy to be named after it: copy it to a shorter key")
			}
		}
		tables = append(tables, sqlgen.RawTable{Name: name, Copied: true})
		staged.steps = append(staged.steps, func(ctx context.Context) error { return e.copyObjects(ctx, name, s.header, folder, copied) })
	}
	staged.Shapes = append(staged.Shapes, sqlgen.Shape{Header: s.header, Tables: tables})
	return nil
}

// idOf names one thing in a workspace by its content. The source's root counts, since keys are relative to it.
func (e *Engine) idOf(kind, content string) string {
	digest := sha256.Sum256(fmt.Appendln(nil, kind, e.sql.SourceRoot, content))
	return hex.EncodeToString(digest[:8])
}

// registerFolders makes a table with a partition for each folder.
func (e *Engine) registerFolders(ctx context.Context, name string, header *format.Header, folders []string) error {
	input := e.rawInput(name, e.source.URL(""), header)
	input.PartitionKeys = gluedb.Columns([]schema.Column{{Name: sqlgen.FolderKey, Type: "string"}})
	entry, err := e.db.Glue.EnsureTable(ctx, e.db.Name, input)
	if err != nil {
		return err
	}
	partitions := make([]glue.Partition, len(folders))
	for i, folder := range folders {
		partitions[i] = glue.Partition{Values: []string{strconv.Itoa(i)}, Location: e.source.URL(folder)}
	}
	return e.db.Glue.EnsurePartitions(ctx, entry, partitions)
}

func copyName(o source.Object) string {
	suffix := map[string]string{".gz": ".gz", ".gzip": ".gz", ".zst": ".zst"}[strings.ToLower(strings.TrimPrefix(o.Key, o.Name))]
	return sqlgen.CopyName(o.Key, cmp.Or(suffix, ".raw"))
}

// copyObjects makes a table over copies of the objects. It passes over those that an earlier attempt has copied.
// The table comes first, since it shows after a crash that a versioned bucket may still hold deleted copies.
func (e *Engine) copyObjects(ctx context.Context, name string, header *format.Header, folder string, objects []source.Object) error {
	if _, err := e.db.Glue.EnsureTable(ctx, e.db.Name, e.rawInput(name, e.db.Warehouse.URL(folder), header)); err != nil {
		return err
	}
	copied := map[string]bool{}
	for file, err := range e.db.Warehouse.List(ctx, folder, nil) {
		if err != nil {
			return err
		}
		copied[file.Key] = true
	}
	if len(copied) == 0 && len(objects) > 0 {
		if err := e.checkRemovable(ctx); err != nil {
			return err
		}
	}
	group, copying := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for _, o := range objects {
		if to := folder + copyName(o); !copied[to] && o.Size > 0 {
			group.Go(func() error { return e.bucket().CopyFrom(copying, e.source.Store().(*store.S3), o.Object, to) })
		}
	}
	return group.Wait()
}

// addList returns the name of a table of the lines, for a list that may not fit a statement.
func (e *Engine) addList(staged *stagedBatch, workspace engine.Workspace, lines []string) string {
	text := strings.Join(lines, "\n") + "\n"
	id := e.idOf("list", text)
	staged.steps = append(staged.steps, func(ctx context.Context) error { return e.putList(ctx, workspace, id, text) })
	return e.tableOf(workspace, id)
}

// putList stores the file first, so that no query finds the table empty.
func (e *Engine) putList(ctx context.Context, workspace engine.Workspace, id, text string) error {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := io.WriteString(packer, text)
	if err := errors.Join(err, packer.Close()); err != nil {
		return err
	}
	folder := e.folderOf(workspace) + id + "/"
	// Never overwritten, since a query may be reading it.
	if _, _, err = e.db.Warehouse.Get(ctx, folder+"lines.gz"); errors.Is(err, store.ErrNotFound) {
		_, err = e.db.Warehouse.Swap(ctx, folder+"lines.gz", packed.Bytes(), "")
	}
	if errors.Is(err, store.ErrChanged) {
		return fault.New(fault.Contended, "another run is storing %s", e.db.Warehouse.URL(folder))
	}
	if err != nil {
		return err
	}
	_, err = e.db.Glue.EnsureTable(ctx, e.db.Name, e.rawInput(e.tableOf(workspace, id), e.db.Warehouse.URL(folder), nil))
	return err
}

// StageTombstones implements engine.TombstoneStager.
func (e *Engine) StageTombstones(ctx context.Context, workspace engine.Workspace, tombstones engine.Tombstones) (string, func(), error) {
	var text strings.Builder
	for line := range tombstones.Lines() {
		text.Write(append(line, '\n'))
	}
	id := e.idOf("list", text.String())
	return e.sql.Lines(e.tableOf(workspace, id)), func() {}, e.putList(ctx, workspace, id, text.String())
}
