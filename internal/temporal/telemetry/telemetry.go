// Package telemetry is what a worker tells its operator: log lines, Prometheus metrics and its health.
package telemetry

import (
	"log/slog"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"go.temporal.io/sdk/client"

	"github.com/daybook/daybook/internal/cost"
	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/project"
)

const (
	// unknownDataset stands for every name that the config lacks, so that callers' typos make no series.
	unknownDataset = "(unknown)"
	// interrupted is the cause of a retry that no error asked for: the worker stopped, or the attempt timed out.
	interrupted fault.Kind = "Interrupted"
	// cancelled is how a run can end beside the states of a day.
	cancelled day.State = "cancelled"
)

var (
	endStates   = []day.State{day.Complete, day.Empty, day.Open, day.Dropped, day.Pending, day.Mismatch, day.Failed, cancelled}
	retryCauses = []fault.Kind{fault.Throttled, fault.Evicted, fault.Contended, fault.Transient, fault.Stale, fault.TooBig, interrupted}
)

// Monitor watches one worker.
type Monitor struct {
	logger    *slog.Logger
	registry  *prometheus.Registry
	sdk       client.MetricsHandler
	freshness *freshness
	health    atomic.Pointer[Check]

	projects *project.Watcher

	rows, bytes, dollars, queries, requests, days, retries *prometheus.CounterVec
}

// New returns the monitor of a worker that serves the config file. It reads no data until it is scraped.
func New(configPath string, logger *slog.Logger) (*Monitor, error) {
	m := &Monitor{logger: logger, registry: prometheus.NewRegistry(), projects: project.Watch(configPath)}
	if _, err := m.projects.Current(); err != nil {
		return nil, err
	}
	var err error
	if m.sdk, err = newSDKMetrics(m.registry, logger); err != nil {
		return nil, err
	}
	m.Down("starting")

	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		vec := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, append([]string{"dataset"}, labels...))
		m.registry.MustRegister(vec)
		return vec
	}
	m.rows = counter("daybook_rows_inserted_total", "Rows that the runs which ended here added to the table.")
	m.bytes = counter("daybook_scanned_bytes_total", "Bytes that Athena scanned or the local engine read, in failed attempts too.")
	m.dollars = counter("daybook_cost_dollars_total", "What the queries and requests cost.")
	m.queries = counter("daybook_queries_total", "Queries run on Athena.")
	m.requests = counter("daybook_requests_total", "The local engine's requests to S3 for raw objects and table files.")
	m.days = counter("daybook_days_total", "Runs of a day that ended here, by how.", "state")
	m.retries = counter("daybook_retries_total", "Attempts that ended in a way that calls for another, by cause.", "cause")
	m.freshness = &freshness{logger: logger, project: m.project, readProgress: readProgress, patience: scrapePatience}
	m.registry.MustRegister(m.freshness, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.declareSeries()
	return m, nil
}

// SDKMetrics returns where a Temporal client should send its own metrics.
func (m *Monitor) SDKMetrics() client.MetricsHandler { return m.sdk }

// declareSeries starts each counter at zero, since increase() misses the step that makes a series.
func (m *Monitor) declareSeries() {
	for _, dataset := range m.project().Config.Names() {
		m.spend(dataset, cost.Cost{})
		m.rows.WithLabelValues(dataset)
		for _, state := range endStates {
			m.days.WithLabelValues(dataset, string(state))
		}
		for _, cause := range retryCauses {
			m.retries.WithLabelValues(dataset, string(cause))
		}
	}
}

func (m *Monitor) spend(dataset string, spent cost.Cost) {
	m.queries.WithLabelValues(dataset).Add(float64(max(spent.Queries, 0)))
	m.requests.WithLabelValues(dataset).Add(float64(max(spent.Requests, 0)))
	m.bytes.WithLabelValues(dataset).Add(float64(max(spent.BytesScanned, 0)))
	m.dollars.WithLabelValues(dataset).Add(float64(max(spent.Dollars, 0)) / float64(cost.Dollar))
}

// project follows the config file, and outlasts an edit that breaks it. The activities report that.
func (m *Monitor) project() *project.Project {
	p, _ := m.projects.Current()
	return p
}

func (m *Monitor) label(dataset string) string {
	if settings, err := m.project().Config.Dataset(dataset); err == nil {
		return settings.Name
	}
	return unknownDataset
}
