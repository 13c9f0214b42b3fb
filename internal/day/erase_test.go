//go:build !rig

package day_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/retention"
	. "github.com/daybook/daybook/test/testbed"
	"github.com/daybook/daybook/workflows"
)

func eachTable(t *testing.T, test func(t *testing.T, kind string)) {
	for _, kind := range []string{plain, byRegion, iceberg} {
		t.Run(kind, func(t *testing.T) { test(t, kind) })
	}
}

// loadHits gives an object a run, and so a file, of its own.
func loadHits(b *Bed, object int, lines ...string) {
	b.T.Helper()
	putHits(b, object, lines...)
	got := b.Run()
	require.Equal(b.T, day.Complete, got.State, got.Error)
}

// eraseAnn wants that many rows to go, and her address with them.
func eraseAnn(b *Bed, rows int64) {
	b.T.Helper()
	report := b.Erase("ip", annIP)
	require.True(b.T, report.Complete, report.Problems)
	require.Equal(b.T, rows, report.Rows)
	b.RequireNowhere(annIP)
}

func TestErasureRewritesOnlyTheFilesWithAMatch(t *testing.T) {
	eachTable(t, func(t *testing.T, kind string) {
		b := Local(t, hitsWith(kind)...)
		loadHits(b, 1, bob(1), cy(2))
		clean := b.Files()[0]
		loadHits(b, 2, ann(3), ann(3), bob(4), broken, `{"n":5,"via":"`+annIP+`"}`+"\n")
		loadHits(b, 3, ann(6))
		require.NotEmpty(t, b.Holding(annIP))
		if kind == iceberg {
			require.True(t, slices.ContainsFunc(b.Holding(annIP), func(key string) bool { return strings.HasSuffix(key, ".avro") }))
		}

		eraseAnn(b, 5)
		require.Len(t, b.Files(), 2)
		require.Contains(t, b.Files(), clean)
		wantHits(b, "1 2 4")
		wantTally(b, status(b), tally{rows: 3, erased: 5})
		wantProven(b, b.Run(), tally{rows: 3, erased: 5})

		files := b.Files()
		eraseAnn(b, 5)
		require.Equal(t, files, b.Files())
	})
}

func TestNothingBringsAnErasedPersonBack(t *testing.T) {
	eachTable(t, func(t *testing.T, kind string) {
		b := Local(t, hitsWith(kind, oneObjectABatch)...)
		loadHits(b, 1, ann(1), bob(2))
		wantProven(b, replace(b), tally{rows: 2}) // It leaves the old files behind.
		eraseAnn(b, 1)

		putHits(b, 1, ann(1), bob(2), ann(1), cy(3))
		putHits(b, 2, ann(4), bob(5))
		putHits(b, 3, ann(6))
		putHits(b, 4, cy(7), broken)
		want := tally{rows: 4, erased: 5}
		wantProven(b, b.Run(), want)
		wantHits(b, "2 3 5 7")
		wantProven(b, replace(b), want)
		wantHits(b, "2 3 5 7")

		b.RemoveFile(StateKey)
		wantProven(b, b.Run(), want)
		b.RemoveFile(b.FirstFile())
		if kind == iceberg {
			wantProven(b, replace(b), want)
		}
		wantProven(b, b.Run(), want)
		wantHits(b, "2 3 5 7")
		b.RequireNowhere(annIP)
	})
}

func TestADayOfOnlyErasedRows(t *testing.T) {
	eachTable(t, func(t *testing.T, kind string) {
		b := Local(t, hitsWith(kind)...)
		loadHits(b, 1, ann(1))
		eraseAnn(b, 1)
		wantProven(b, b.Run(), tally{erased: 1})
		putHits(b, 2, ann(2))
		wantProven(b, b.Run(), tally{erased: 2})
		wantProven(b, replace(b), tally{erased: 2})
		putHits(b, 2, ann(2), bob(3))
		wantProven(b, b.Run(), tally{rows: 1, erased: 2})
	})
}

func TestASecondDatasetArrivesWithoutThePerson(t *testing.T) {
	b := Local(t, hitsWith()...)
	loadHits(b, 1, ann(1), bob(2))
	eraseAnn(b, 1)
	config, err := os.ReadFile(b.ConfigPath)
	Must(t, err)
	for name, columns := range map[string]string{"same": "{n: bigint, ip: string}", "narrow": "{n: bigint}"} {
		config = fmt.Appendf(config, "  %s:\n    source: raw\n    %s\n", name, strings.Join(hitsWith("columns: "+columns), "\n    "))
		Must(t, os.WriteFile(b.ConfigPath, config, 0o644))
		wantTally(b, b.RunDay(workflows.DayInput{Dataset: name, Day: string(Day)}), tally{rows: 1, erased: 1})
	}
	b.RequireNowhere(annIP)
}

func TestARequestFollowsItsDatasetToMoreLogs(t *testing.T) {
	b := Local(t, hitsWith("include: [eu]")...)
	loadHits(b, 2, ann(1), bob(2))
	require.EqualValues(t, 1, b.Erase("who", "annabel").Rows)
	putHits(b, 1, ann(3), bob(4))
	b.Configure(hitsWith("include: [eu, us]")...)
	config, err := os.ReadFile(b.ConfigPath)
	Must(t, err)
	config = append(config, "  us: {source: raw/us, format: jsonl, columns: [{name: person, from: who}]}\n"...)
	Must(t, os.WriteFile(b.ConfigPath, config, 0o644))
	wantTally(b, b.RunDay(workflows.DayInput{Dataset: "us", Day: string(Day)}), tally{rows: 1, erased: 1})
	b.RequireNowhere("annabel")
}

func TestErasureFindsAHashedValue(t *testing.T) {
	t.Setenv("TEST_MASK_KEY", firstKey)
	eachKind(t, func(t *testing.T, kind string) {
		b := Local(t, hitsWith(kind, hashWho)...)
		loadHits(b, 1, ann(1), bob(2))
		hash := b.Select("SELECT who FROM access WHERE n = 1")[0]
		require.EqualValues(t, 1, b.Erase("who", "annabel").Rows)
		putHits(b, 1, ann(1), bob(2), ann(3), bob(4))
		wantProven(b, b.Run(), tally{rows: 2, erased: 2})
		wantProven(b, replace(b), tally{rows: 2, erased: 2})
		b.RequireNowhere("annabel", hash, hash[:16], annIP)
	})
}

func TestErasureTakesTheBytesOfDeletedRowsAndKeepsOtherEdits(t *testing.T) {
	b := Local(t, hitsWith(iceberg)...)
	loadHits(b, 1, ann(1), bob(2), cy(3))
	loadHits(b, 2, ann(4), bob(5), cy(6))
	b.Edit("DELETE FROM access WHERE n IN (1, 2, 5); UPDATE access SET n = 60 WHERE n = 6")
	eraseAnn(b, 1)
	putHits(b, 2, ann(4), bob(5), cy(6), ann(7), cy(8))
	wantProven(b, b.Run(), tally{rows: 3, erased: 2, deleted: 3})
	wantHits(b, "3 60 8")
	require.Contains(t, replace(b).Error, "--discard-edits")
	wantProven(b, b.RunDay(workflows.DayInput{Dataset: Name, Day: string(Day), Replace: true, DiscardEdits: true}), tally{rows: 5, erased: 3})
}

func TestErasureOfADayOfVersion1(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := Local(t, hitsWith(kind)...)
		loadHits(b, 1, ann(1), bob(2))
		b.AsVersion1()
		eraseAnn(b, 1)
		wantProven(b, b.Run(), tally{rows: 1, erased: 1})
	})
}

func TestErasureAfterTheColumnsHaveChanged(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := Local(t, hitsWith(kind)...)
		loadHits(b, 1, ann(1), bob(2))
		b.Configure(hitsWith(kind, "columns: {agent: string, who: string, n: bigint, ip: string}")...)
		eraseAnn(b, 1)
		wantProven(b, b.Run(), tally{rows: 1, erased: 1})
		b.RequireSelect("SELECT n, ip, who FROM access", "2,"+bobIP+",bob")
	})
}

func TestErasureAfterTheLogsHaveExpired(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := Local(t, hitsWith(kind)...)
		loadHits(b, 1, ann(1), bob(2))
		wantExpired(t, expireOld(b), 1, nil)
		eraseAnn(b, 1)
		wantProven(b, b.Run(), tally{rows: 1, erased: 1})
		putHits(b, 2, ann(3), cy(4))
		wantProven(b, replace(b), tally{rows: 2, erased: 2})
		wantExpired(t, expireOld(b), 1, nil)
		wantHits(b, "2 4")
	})
}

func TestArchivesBringNobodyBack(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := Local(t, hitsWith(kind)...)
		loadHits(b, 1, ann(1), bob(2))
		wantExpired(t, expireOn(b, 31, workflows.ExpireInput{Archive: true}).Days[0], 1, nil)
		require.Contains(t, fmt.Sprint(b.Erase("ip", annIP).Remaining), "_daybook/archives/")
		want := tally{rows: 1, erased: 1}
		wantProven(b, replace(b), want)

		_, err := retention.Restore(t.Context(), b.Project, retention.RestoreRequest{Dataset: Name, Day: Day, To: b.Dataset.Config.Source})
		Must(t, err)
		wantRawKeys(b, hitKey(1))
		wantProven(b, b.Run(), want)
		holding := b.Holding(annIP)
		require.Len(t, holding, 1)
		require.Contains(t, holding[0], "_daybook/archives/")
	})
}

func TestRowsOfACancelledRequestComeBackOnlyWithARebuild(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := Local(t, hitsWith(kind)...)
		loadHits(b, 1, ann(1), bob(2))
		request := b.Request("ip", annIP)
		_, err := b.TryErase(request)
		Must(t, err)
		Must(t, request.Cancel(t.Context()))
		putHits(b, 1, ann(1), bob(2), ann(3))
		wantProven(b, b.Run(), tally{rows: 2, erased: 1})
		wantProven(b, replace(b), tally{rows: 3})
	})
}

func TestAnErasedHalfRowIsJudgedAgainOnceItIsFinished(t *testing.T) {
	half := `{"n":2,"ip":"` + annIP
	for _, rules := range []string{"", skipProbe} {
		for rest, want := range map[string]tally{`0"}`: {rows: 2, erased: 1}, `"}`: {rows: 1, erased: 2}} {
			b := Local(t, hitsWith(rules)...)
			loadHits(b, 1, ann(0), bob(1), half)
			eraseAnn(b, 2)
			putHits(b, 1, ann(0), bob(1), half, rest)
			wantState(t, audit(b), day.Pending)
			wantProven(b, b.Run(), want)
		}
	}
}

func TestARunThatBeganBeforeTheRequestAddsNoRowOfIt(t *testing.T) {
	for name, options := range map[string]day.Options{"insert": {}, "rebuild": {Replace: true}} {
		for steps := range 3 {
			eachKind(t, func(t *testing.T, kind string) {
				t.Log(name, steps)
				b := Local(t, hitsWith(kind, oneObjectABatch)...)
				loadHits(b, 1, bob(1))
				putHits(b, 2, ann(2), bob(3))
				putHits(b, 3, ann(4), bob(5))
				early, err := b.Dataset.EnsurePartitions(t.Context(), Day, options)
				Must(t, err)
				for _, step := range []func(*Bed, day.Plan){parse, publish}[:steps] {
					step(b, early)
				}
				require.True(t, b.Erase("ip", annIP).Complete)
				b.RequireNowhere(annIP)

				require.ErrorContains(t, b.Dataset.InsertAll(t.Context(), Day, early.Fingerprint, early.Parts, "test"), "have changed since")
				_, err = b.Dataset.Verify(t.Context(), Day, early.Fingerprint, early.Parts)
				require.Error(t, err)
				require.Equal(t, fault.Stale, fault.Classify(err))
				wantProven(b, b.Run(), tally{rows: 3, erased: 2})
				b.RequireNowhere(annIP)
			})
		}
	}
}

// The transaction stands for an insert that has found no request, and is about to store its write.
func TestAStepThatMissedTheRequestCannotSave(t *testing.T) {
	b := Local(t, hitsWith()...)
	loadHits(b, 1, bob(1))
	slow, err := b.Dataset.Begin(t.Context(), Day, false)
	Must(t, err)
	Must(t, b.Request("ip", annIP).EraseDay(t.Context(), Name, Day))
	err = slow.Save(t.Context())
	require.Error(t, err)
	require.Equal(t, fault.Contended, fault.Classify(err))
}

func TestErasureSearchesTheFilesThatCameAfterItsSearch(t *testing.T) {
	b := Local(t, hitsWith()...)
	loadHits(b, 1, ann(1), bob(2))
	request, err := edit.NewErasure(t.Context(), b.Project, []string{"ip"}, []string{annIP}, nil)
	Must(t, err)
	searched, err := request.Search(t.Context(), func(string, int, int) {})
	Must(t, err)
	loadHits(b, 2, ann(3), bob(4))
	Must(t, request.Submit(t.Context(), searched))
	report, err := b.TryErase(request)
	Must(t, err)
	require.EqualValues(t, 2, report.Rows)
	b.RequireNowhere(annIP)
}

func TestErasureHidesNoWrongValue(t *testing.T) {
	b := Local(t, hitsWith()...)
	loadHits(b, 1, ann(1), bob(2))
	stored := b.Stored()
	stored.At(stored.Find("who", "bob"), "ip").Text = []byte(annIP)
	b.Rewrite(stored)
	report, err := b.TryErase(b.Request("ip", annIP))
	require.ErrorContains(t, err, "was not changed")
	require.False(t, report.Complete)
	wantHits(b, "1 2")
}

func TestADamagedDayDoesNotStopTheOthers(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := Local(t, hitsWith(kind)...)
		loadHits(b, 1, ann(1), bob(2))
		next := Day.Add(1)
		b.Put("eu/"+string(next)+"-10", []byte(ann(3)+bob(4)))
		wantState(t, b.RunDay(workflows.DayInput{Dataset: Name, Day: string(next)}), day.Complete)
		Must(t, b.Warehouse.Put(t.Context(), b.FirstFile(), []byte("damaged "+annIP)))

		request := b.Request("ip", annIP)
		report, err := b.TryErase(request)
		require.ErrorContains(t, err, "not complete")
		require.False(t, report.Complete)
		require.Len(t, report.Problems, 1)
		require.Contains(t, report.Problems[0], string(Day))
		wantTally(b, b.Dataset.Audit(t.Context(), next), tally{rows: 1, erased: 1})
		requests, err := b.Dataset.Erasures.Load(t.Context())
		Must(t, err)
		require.Zero(t, requests.All[0].Finished)

		wantProven(b, replace(b), tally{rows: 1, erased: 1})
		eraseAnn(b, 1)
	})
}

func TestALongErasureContinuesAsNew(t *testing.T) {
	b := Local(t, hitsWith()...)
	loadHits(b, 1, ann(1), bob(2))
	const earlierDays = 200
	for i := range earlierDays {
		tx, err := b.Dataset.Open(t.Context(), Day.Add(-1-i))
		Must(t, err)
		Must(t, tx.Save(t.Context()))
	}
	request := b.Request("ip", annIP)
	_, err := b.TryErase(request)
	continued, ok := errors.AsType[*workflow.ContinueAsNewError](err)
	require.True(t, ok, err)
	require.NotContains(t, continued.Input.String(), annIP)
	var in workflows.EraseInput
	Must(t, converter.GetDefaultDataConverter().FromPayloads(continued.Input, &in))
	env := b.Workflows()
	env.ExecuteWorkflow(workflows.EraseRows, in)
	Must(t, env.GetWorkflowError())
	report, err := request.LoadReport(t.Context())
	Must(t, err)
	require.True(t, report.Complete)
	require.Len(t, report.Datasets, 1)
	require.Equal(t, earlierDays+1, report.Datasets[0].Days)
	b.RequireNowhere(annIP)
}

func TestARepairKeepsSomeoneWhomAMaskMakesThePersonsTwin(t *testing.T) {
	b := Local(t, hitsWith(maskIP)...)
	eraseAnn(b, 0)
	twin := hit(1, "192.0.2.70", "annabel")
	putHits(b, 1, twin, ann(1))
	wantProven(b, b.Run(), tally{rows: 1, erased: 1})
	b.RemoveFile(b.FirstFile())
	wantProven(b, b.Run(), tally{rows: 1, erased: 1})
	putHits(b, 1, twin, ann(1), ann(1), twin)
	wantProven(b, b.Run(), tally{rows: 2, erased: 2})
}

func TestErasingAnAddressThatEndsInZeroKeepsItsTruncatedNeighbours(t *testing.T) {
	const zeroIP = "192.0.2.0"
	zed := func(n int) string { return hit(n, zeroIP, "zed") }
	t.Run("resumed under a new mask", func(t *testing.T) {
		eachKind(t, func(t *testing.T, kind string) {
			b := Local(t, hitsWith(kind)...)
			loadHits(b, 1, zed(1), bob(2))
			b.Request("ip", zeroIP)
			b.Configure(hitsWith(kind, maskIP)...)
			loadHits(b, 2, ann(3), zed(4), `{"n":5,"ip":"`+annIP+`","via":"`+annIP+`"}`+"\n")
			require.EqualValues(t, 1, b.Erase("ip", zeroIP).Rows)
			wantHits(b, "2 3 5")
		})
	})
	t.Run("after the mask was removed", func(t *testing.T) {
		b := Local(t, hitsWith(maskIP)...)
		loadHits(b, 1, ann(1), `{"n":2,"ip":"`+annIP+`","via":"`+bobIP+`"}`+"\n")
		b.Configure(hitsWith()...)
		loadHits(b, 2, zed(3), ann(4))
		report := b.Erase("ip", zeroIP, bobIP)
		require.EqualValues(t, 2, report.Rows)
		require.Contains(t, fmt.Sprint(report.Remaining), "masked_rows")
		wantHits(b, "1 4")
	})
	t.Run("before a receipt", func(t *testing.T) {
		b := Local(t, hitsWith(maskIP)...)
		putHits(b, 1, ann(1))
		insert(b, plan(b))
		b.Configure(hitsWith()...)
		require.Zero(t, b.Erase("ip", zeroIP).Rows)
		wantHits(b, "1")
	})
	t.Run("with the state lost", func(t *testing.T) {
		b := Local(t, hitsWith(maskIP)...)
		loadHits(b, 1, ann(1))
		b.RemoveFile(StateKey)
		report := b.Erase("ip", zeroIP)
		require.Zero(t, report.Rows)
		require.Contains(t, fmt.Sprint(report.Remaining), "masked_rows")
		wantHits(b, "1")
	})
	t.Run("with the state and the object lost", func(t *testing.T) {
		b := Local(t, hitsWith(maskIP)...)
		loadHits(b, 1, ann(1))
		wantExpired(t, expireOld(b), 1, nil)
		b.RemoveFile(StateKey)
		b.Run()
		report := b.Erase("ip", zeroIP)
		require.Zero(t, report.Rows)
		require.Contains(t, fmt.Sprint(report.Remaining), "masked_rows")
		wantHits(b, "1")
	})
}

func TestTheReportSaysWhenAMaskMayHideRows(t *testing.T) {
	t.Setenv("TEST_MASK_KEY", firstKey)
	for _, c := range []struct {
		rules, column, value string
		hides                bool
	}{
		{skipProbe, "ip", annIP, false},
		{hashWho, "who", "annabel", false},
		{hashWho, "who", annIP, true}, // It may be in a list.
		{maskIP, "ip", annIP, true},
		{maskIP, "who", annIP, true}, // It may have been a copy.
	} {
		b := Local(t, hitsWith(c.rules)...)
		loadHits(b, 1, ann(1), bob(2))
		require.Equal(t, c.hides, strings.Contains(fmt.Sprint(b.Erase(c.column, c.value).Remaining), "masked_rows"), c)
	}
}

func TestErasureFindsTheHashedCopyOfAValue(t *testing.T) {
	t.Setenv("TEST_MASK_KEY", firstKey)
	b := Local(t, hitsWith(hashWho)...)
	loadHits(b, 1, hit(1, "annabel", "annabel"), bob(2))
	require.EqualValues(t, 1, b.Erase("ip", "annabel").Rows)
	wantHits(b, "2")
}

func TestNoMaskBringsAnErasedValueBack(t *testing.T) {
	b := Local(t, hitsWith("mask: {who: strip_query}")...)
	loadHits(b, 1, hit(1, annIP, "/invite/k3j4?by=mail"), bob(2))
	require.EqualValues(t, 1, b.Erase("who", "/invite/k3j4").Rows)
	putHits(b, 2, hit(3, annIP, "/invite/k3j4?by=chat"))
	wantProven(b, b.Run(), tally{rows: 1, erased: 2})
	wantProven(b, replace(b), tally{rows: 1, erased: 2})
	b.RequireNowhere("k3j4")
}

func TestTheReportListsAnObjectNamedForThePerson(t *testing.T) {
	b := Local(t, hitsWith()...)
	loadHits(b, 1, bob(1))
	b.Put(annIP+"/"+string(Day)+"-10", []byte(ann(2)))
	wantProven(b, b.Run(), tally{rows: 2})
	require.Contains(t, fmt.Sprint(b.Erase("ip", annIP).Remaining), "object_names")
	require.NotContains(t, fmt.Sprint(b.Erase("ip", bobIP).Remaining), "object_names")
}

func TestErasureReachesWhatAnUnmatchedFilesMessageQuotes(t *testing.T) {
	t.Parallel()
	b := Local(t, "format: csv", "columns: {ip: string, path: string}")
	b.Put("2024-01-01.csv", []byte("ip,path\n192.0.2.7,/a\n192.0.2.8,/b\n"))
	b.Put("undated.csv", []byte("192.0.2.7,/c\n"))
	b.Run()
	require.NotEmpty(t, b.Holding("192.0.2.7,/c"))
	b.Erase("ip", "192.0.2.7")
	b.RequireNowhere("192.0.2.7")
}
