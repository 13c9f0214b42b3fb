//go:build rig

package athena_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/engine"
	"github.com/daybook/daybook/internal/source/loggen"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

func complete(b *Bed) day.Result {
	b.T.Helper()
	got := b.Run()
	if got.State != day.Complete {
		b.T.Fatalf("got %+v", got)
	}
	return got
}

func fails(b *Bed, parts ...string) {
	b.T.Helper()
	got := b.Run()
	for _, part := range parts {
		if got.State != day.Failed || !strings.Contains(got.Error, part) {
			b.T.Fatalf("want a failure that mentions %q: %+v", part, got)
		}
	}
}

func dropPartition(b *Bed) {
	_, err := b.Rig.Glue.DeletePartition(b.T.Context(), &glue.DeletePartitionInput{
		DatabaseName: &b.Rig.Database, TableName: aws.String(Name), PartitionValues: []string{string(Day)},
	})
	Must(b.T, err)
}

func TestBothEnginesGiveTheSameColumns(t *testing.T) {
	objects := map[string][]byte{Key(1) + ".gz": Gzip(Lines(1, 500))}
	odd := loggen.New(2, Day, 300)
	objects[Key(2)] = Lines(2, 300)
	for range 300 {
		objects[Key(2)] = odd.AppendOddLine(objects[Key(2)])
	}
	samples, _ := filepath.Glob("../../../../shared/samples/s3access/*")
	for _, sample := range samples {
		data, err := os.ReadFile(sample)
		Must(t, err)
		objects[filepath.Base(sample)] = data
	}

	var tables [2][]string
	for i, b := range []*Bed{Local(t), Athena(t)} {
		for key, data := range objects {
			b.Put(key, data)
		}
		env := b.Workflows()
		env.ExecuteWorkflow(workflows.CompactDays, workflows.DaysInput{Dataset: Name})
		var result workflows.DaysResult
		Must(t, env.GetWorkflowResult(&result))
		for _, date := range result.Days {
			if date.State != day.Complete {
				t.Fatalf("got %+v", date)
			}
		}
		for _, row := range b.Query("SELECT * FROM " + b.Table()) {
			tables[i] = append(tables[i], fmt.Sprintf("%#v", row))
		}
		slices.Sort(tables[i])
	}
	if len(tables[0]) < 1000 || len(tables[0]) != len(tables[1]) {
		t.Fatalf("%d rows locally, %d on Athena", len(tables[0]), len(tables[1]))
	}
	for i, local := range tables[0] {
		if local != tables[1][i] {
			t.Fatalf("local:  %s\nAthena: %s", local, tables[1][i])
		}
	}
	t.Logf("compared %d rows, with %d sample files", len(tables[0]), len(samples))
}

func TestOtherDaysObjectsAreNotRead(t *testing.T) {
	for name, c := range map[string]struct{ layout, today, other string }{
		"flat":           {"", "logs2024-01-01-21-32-16-A", "logs2024-01-02-00-00-01-B"},
		"flat, declared": {"logs{yyyy}-{MM}-{dd}-", "logs2024-01-01-21-32-16-A", "logs2024-01-02-00-00-01-B"},
		"dated": {"{account}/{region}/{bucket}/{yyyy}/{MM}/{dd}/",
			"123456789012/us-east-1/site/2024/01/01/2024-01-01-00-00-00-A", "123456789012/us-east-1/site/2024/01/02/2024-01-02-00-00-00-B"},
	} {
		t.Run(name, func(t *testing.T) {
			b := Athena(t, fmt.Sprintf("layout: %q", c.layout))
			b.Put(c.today, Lines(1, 20))
			want := b.RawRows()
			other := Lines(2, 2000)
			b.Put(c.other, other)
			before := len(b.Rig.Athena.Calls())
			if got := complete(b); got.BytesScanned == 0 || got.BytesScanned > int64(len(other))/10 {
				t.Fatalf("scanned %d bytes", got.BytesScanned)
			}
			for _, call := range b.Rig.Athena.Calls()[before:] {
				if strings.HasSuffix(call.Key, c.other) {
					t.Fatalf("touched the other day: %+v", call)
				}
			}
			b.RequireRows(want)
		})
	}
}

func TestGlacierObjectIsNamed(t *testing.T) {
	b := Athena(t)
	b.Put(Key(1), Lines(1, 20))
	_, err := b.Rig.S3.PutObject(t.Context(), &s3.PutObjectInput{
		Bucket: &b.Rig.Bucket, Key: aws.String("raw/" + Key(2)), Body: bytes.NewReader(Lines(2, 5)), StorageClass: s3types.StorageClassGlacier,
	})
	Must(t, err)
	fails(b, "Glacier", Key(2), "restore from the archive")
}

func TestDroppedPartitionComesBackWithNoQuery(t *testing.T) {
	b := Athena(t)
	b.Put(Key(1), Lines(1, 20))
	complete(b)
	dropPartition(b)
	if got := complete(b); got.Queries != 0 {
		t.Fatalf("got %+v", got)
	}
	b.RequireExact()
}

func TestJoinAddsNothingWhenItsPartitionIsDroppedAtTheLastMoment(t *testing.T) {
	b := Athena(t)
	b.Put(Key(1), Lines(1, 20))
	complete(b)
	prepared, err := b.Dataset.Engine.PrepareInsert(t.Context(), engine.Insert{Batch: b.Staged(), HasFiles: true})
	Must(t, err)
	write := prepared.Write
	dropPartition(b)
	Must(t, b.CarryOut(t.Context(), write).Failure)
	complete(b)
	b.RequireExact()
}

func TestSomeoneElsesTableIsLeftAlone(t *testing.T) {
	b := Athena(t)
	b.Put(Key(1), Lines(1, 20))
	complete(b)
	b.Configure("warehouse: " + b.Rig.URL("elsewhere"))
	if got := b.Run(); got.State != day.Refused || !strings.Contains(got.Error, "already exists at") {
		t.Fatalf("want a refusal that names the other location: %+v", got)
	}
	b.RequireExact()
}

func TestIcebergSwapThatSeesNoStagingLeavesTheDay(t *testing.T) {
	b := Athena(t, "transactional: true")
	b.Put(Key(1), Lines(1, 20))
	complete(b)
	plan, err := b.Dataset.EnsurePartitions(t.Context(), Day, day.Options{Replace: true})
	Must(t, err)
	write, err := b.Dataset.Engine.(engine.Rebuilder).PrepareSwap(t.Context(), Day, plan.Fingerprint.Staging, 20)
	Must(t, err)
	Must(t, b.CarryOut(t.Context(), write).Failure)
	b.RequireExact()
}
