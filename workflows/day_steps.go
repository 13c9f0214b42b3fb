package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/daybook/daybook/activities"
	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
)

// Bounds on splitting, so that a query that fails at any size is not paid for thousands of times.
const (
	maxSplits       = 300
	maxVerifySplits = 4
)

func (r *dayRun) ensurePartitions(ctx workflow.Context) (day.Plan, error) {
	ctx, ref := r.step(ctx, "list and register")
	in := activities.PlanInput{DayRef: ref, Options: day.Options{
		Replace: r.in.Replace, DiscardEdits: r.in.DiscardEdits, Tick: r.in.Tick, At: workflow.Now(ctx),
	}}
	var out activities.PlanOutput
	err := workflow.ExecuteActivity(ctx, steps.EnsurePartitions, in).Get(ctx, &out)
	r.staging = out.Fingerprint.Staging
	r.spend(out.Spent, err)
	if err == nil && out.Proven == nil && r.rowsBefore == nil {
		r.rowsBefore = &out.TableRows
	}
	return out.Plan, err
}

// insert inserts each part of the plan. It returns the parts in the sizes that fitted one query.
func (r *dayRun) insert(ctx workflow.Context, plan day.Plan) ([]day.Part, error) {
	var inserted, spread []day.Part
	for i, part := range plan.Parts {
		if part.Spread {
			spread = append(spread, part)
			continue
		}
		fitted, err := r.insertPart(ctx, plan, part, fmt.Sprintf("batch %d of %d", i+1, len(plan.Parts)))
		if err != nil {
			return nil, err
		}
		inserted = append(inserted, fitted...)
	}
	return append(inserted, spread...), r.insertSpread(ctx, plan, spread)
}

// insertPart inserts a part, in halves if it is too big for one query.
func (r *dayRun) insertPart(ctx workflow.Context, plan day.Plan, part day.Part, label string) ([]day.Part, error) {
	step, ref := r.step(ctx, fmt.Sprintf("insert %s, objects: %d", label, part.To-part.From))
	in := activities.InsertInput{DayRef: ref, Fingerprint: plan.Fingerprint, Part: part}
	var spent cost.Reading
	err := workflow.ExecuteActivity(step, steps.Insert, in).Get(step, &spent)
	r.spend(spent, err)
	if !is(err, fault.TooBig) {
		return []day.Part{part}, err
	}

	r.splits++
	halves := part.Halves(true)
	if halves == nil || r.splits > maxSplits {
		return nil, unsplittable(err)
	}
	var fitted []day.Part
	for _, half := range halves {
		pieces, err := r.insertPart(ctx, plan, half, label)
		if err != nil {
			return nil, err
		}
		fitted = append(fitted, pieces...)
	}
	if halves[0].Shard != part.Shard { // Shards share their objects, which are verified whole.
		return []day.Part{part}, nil
	}
	return fitted, nil
}

// verifyCounts verifies the day, with every part halved for as long as a query is too big.
func (r *dayRun) verifyCounts(ctx workflow.Context, plan day.Plan, parts []day.Part) (day.Verdict, error) {
	for splits := 0; ; splits++ {
		step, ref := r.step(ctx, "compare and write the receipt")
		in := activities.VerifyInput{DayRef: ref, Fingerprint: plan.Fingerprint, Parts: parts}
		var out activities.VerifyOutput
		err := workflow.ExecuteActivity(step, steps.Verify, in).Get(step, &out)
		r.spend(cost.Reading{Cost: out.Cost, Throttled: out.Throttled}, err)
		if !is(err, fault.TooBig) {
			return out.Verdict, err
		}

		smaller := halveEach(parts)
		if len(smaller) == len(parts) || splits == maxVerifySplits {
			return out.Verdict, unsplittable(err)
		}
		parts = smaller
	}
}

func halveEach(parts []day.Part) (smaller []day.Part) {
	for _, part := range parts {
		halves := part.Halves(false)
		if halves == nil {
			halves = []day.Part{part}
		}
		smaller = append(smaller, halves...)
	}
	return smaller
}

func unsplittable(err error) error {
	const fix = "lower batch_size, split the largest object, or raise Athena's query timeout"
	_, message := cause(err)
	return finalError(fault.Failed, message+"; splitting the work did not make it fit: "+fix)
}
