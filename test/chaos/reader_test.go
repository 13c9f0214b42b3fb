//go:build rig

package chaos

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"
)

// A reader sees the table as a query would, from the catalog and the files, at a small part of a query's cost.
type reader struct {
	tr *trial
	mu sync.Mutex
	// fetched holds the files read so far. Only an erasure changes a file under its name, and only in a plain table.
	fetched map[string][]byte
}

// A view is the table at one moment.
type view struct {
	iceberg bool
	data    []string // Keys, once for each time that the table names them.
	deletes []string
	rows    []row
}

// look starts again if a file goes while it reads, as a query would have to.
func (r *reader) look(ctx context.Context) (v view, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tr.kind.erases && !r.tr.variant.sets(transactional) {
		clear(r.fetched)
	}
	const attempts = 10
	for range attempts {
		if r.tr.kind.inFolder {
			v, err = r.filesInFolder(ctx)
		} else {
			v, err = r.filesInGlue(ctx)
		}
		if err == nil {
			v.rows, err = r.rowsOf(ctx, v)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return v, err
		}
	}
	return v, fmt.Errorf("the table cannot be read: %w", err)
}

func (r *reader) filesInGlue(ctx context.Context) (v view, _ error) {
	rig, name := r.tr.rig, r.tr.variant.tables.name(r.tr)
	entry, err := rig.Glue.GetTable(ctx, &glue.GetTableInput{DatabaseName: &rig.Database, Name: &name})
	if err != nil {
		return v, unlessAbsent(err)
	}
	if location := entry.Table.Parameters["metadata_location"]; location != "" {
		return r.icebergFiles(ctx, keyOf(r.tr.files, location))
	}
	registered, err := rig.Glue.GetPartitions(ctx, &glue.GetPartitionsInput{DatabaseName: &rig.Database, TableName: &name})
	if err != nil {
		return v, unlessAbsent(err)
	}
	keys, err := r.tr.files.list(ctx, r.folderAt(entry.Table.StorageDescriptor))
	for _, partition := range registered.Partitions {
		if slices.Contains(partition.Values, day) {
			v.data = append(v.data, visibleIn(r.folderAt(partition.StorageDescriptor), keys)...)
		}
	}
	return v, err
}

// unlessAbsent takes a table that Glue does not have for an empty one.
func unlessAbsent(err error) error {
	if _, absent := errors.AsType[*types.EntityNotFoundException](err); absent {
		return nil
	}
	return err
}

func (r *reader) folderAt(storage *types.StorageDescriptor) string {
	return strings.TrimSuffix(keyOf(r.tr.files, *storage.Location), "/") + "/"
}

// visibleIn returns the keys below the folder that a Hive reader does not take for hidden.
func visibleIn(folder string, keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		name, below := strings.CutPrefix(key, folder)
		return !below || strings.Contains("/"+name, "/_") || strings.Contains("/"+name, "/.")
	})
}

func (r *reader) filesInFolder(ctx context.Context) (v view, _ error) {
	text, err := r.tr.files.get(ctx, warehouseFolder+"_daybook/tables/"+r.tr.dataset+".json")
	if err != nil {
		return v, err
	}
	var definition struct{ Transactional bool }
	if err := json.Unmarshal(text, &definition); err != nil {
		return v, err
	}
	if definition.Transactional {
		return r.latestIcebergFiles(ctx, r.tr.tableFolder()+"metadata/")
	}
	folder := r.tr.tableFolder() + "day=" + day + "/"
	keys, err := r.tr.files.list(ctx, folder)
	return view{data: visibleIn(folder, keys)}, err
}

func (r *reader) rowsOf(ctx context.Context, v view) (rows []row, _ error) {
	deleted := map[[2]string]bool{}
	for _, key := range v.deletes {
		positions, err := r.parquet(ctx, key)
		if err != nil {
			return nil, err
		}
		for _, values := range positions {
			deleted[[2]string{keyOf(r.tr.files, values["file_path"]), values["pos"]}] = true
		}
	}
	names := r.tr.variant.tables.columns()
	for _, key := range v.data {
		all, err := r.parquet(ctx, key)
		if err != nil {
			return nil, err
		}
		for position, values := range all {
			if !deleted[[2]string{key, fmt.Sprint(position)}] {
				rows = append(rows, row{values[names.object], values[names.id], values[names.key], values[names.note], values[names.unparsed]})
			}
		}
	}
	return rows, nil
}

func (r *reader) fetch(ctx context.Context, key string) ([]byte, error) {
	if data, ok := r.fetched[key]; ok {
		return data, nil
	}
	data, err := r.tr.files.get(ctx, key)
	if err == nil {
		r.fetched[key] = data
	}
	return data, err
}

func (r *reader) parquet(ctx context.Context, key string) ([]map[string]string, error) {
	data, err := r.fetch(ctx, key)
	if err != nil {
		return nil, err
	}
	rows, err := parquetRows(ctx, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return rows, nil
}

// parquetRows returns each row's values by column, without the NULLs.
func parquetRows(ctx context.Context, data []byte) ([]map[string]string, error) {
	table, err := pqarrow.ReadTable(ctx, bytes.NewReader(data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	rows := make([]map[string]string, table.NumRows())
	for i := range rows {
		rows[i] = map[string]string{}
	}
	for c, field := range table.Schema().Fields() {
		rest := rows
		for _, chunk := range table.Column(c).Data().Chunks() {
			for i := range chunk.Len() {
				if chunk.IsValid(i) {
					rest[i][field.Name] = chunk.ValueStr(i)
				}
			}
			rest = rest[chunk.Len():]
		}
	}
	return rows, nil
}
