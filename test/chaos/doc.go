// Package chaos runs seeded fault plans against real daybook and Temporal processes on the rig,
// and checks each table with code that shares nothing with daybook. docs/guarantee.md has the results.
//
// A seed picks a kind of plan, a variant, a format, the data, the faults and where they strike. Any twenty seeds
// in a row have every kind, and any 200 every variant, task and main fault. A seed does not fix how processes are
// scheduled, so a race may take several replays.
//
// The day starts with three objects, with identical lines, repeated request ids and lines that do not parse.
// The formats are s3access, alb and cloudtrail in gzip, csv and jsonl. In some plans each object is a batch of its own,
// and in some the bucket keeps old versions. The variants are plain and Iceberg tables, with strategy insert or replace,
// partition_by and flat keys. On Athena they are also strategy merge, and a user's own tables by key and by checksum.
//
// # Faults of any load
//
//   - Throttling: S3 or Glue refuses a run of calls. The run outlasts the AWS SDK's attempts,
//     so it reaches daybook's retries. BatchCreatePartition may also answer 200 with an error for each item.
//   - Lost reply: a put of the state file takes effect, and the connection drops.
//   - Server errors: a listing fails several times in a row.
//   - Credentials: the assumed role's keys are refused until the worker gets new ones.
//   - An object arrives or grows.
//   - Worker killed: SIGKILL. Temporal is told at once, or has to miss the heartbeats.
//   - Worker stalled: SIGSTOP with a request or its reply on the wire, until another worker has completed the day.
//   - Temporal restarted: SIGKILL during a write, which ends during the outage or after it.
//   - The workflow is cancelled, terminated or reset during a write, which runs on.
//   - Three starters, one on a second Temporal server, all find the day unwritten before any may go on.
//
// # Faults of a load on Athena
//
//   - Eviction: the INSERT writes some rows, leaves their files, registers no partition and reports FAILED.
//     On Iceberg it commits nothing, or everything and still reports FAILED, in a rebuild's swap too.
//   - Resources exhausted: every query over three objects or more fails, sometimes leaving files, so daybook must split.
//   - Athena throttles, loses the reply to a query's start, or fails to give a result.
//   - Query quota: no query starts while another tenant, or another read, has the only slot.
//   - Requeued: a write shows as RUNNING, then QUEUED.
//   - Staging: a copy fails, the reply to a copy or a new raw table is lost, or the worker is killed while it
//     copies or cleans up. A user's own tables have no staging.
//   - Partition dropped: Glue loses it after an eviction, as the next write starts. Its files stay.
//
// # Faults of a local load into S3
//
// A fault of a process strikes while one call is held: the read of a raw object, the upload, copy or removal of a draft,
// a put of the state file, an Iceberg commit or a partition's swap. A held request arrives even if its sender has died.
//
//   - One of those calls is throttled, fails, or loses its reply, and so do its repeats.
//   - A download is cut. An object grows as it is read, or has other content for the time of one read.
//   - The worker dies and leaves an unfinished upload. The files are too small to have parts, so the harness begins that upload.
//   - A dead worker's copy, commit or swap arrives after the day has had a late object and is complete again.
//   - Two workers share the batches, or two starters race.
//
// # A change of engine
//
// In the middle of the day the config gets the other engine, and the worker is killed or reads it at its next step.
// Or the worker is frozen while the other engine completes the day. Or Athena writes part of a day that the local
// engine has drafted, and gives it back.
//
// # Ticks
//
// On either engine, three ticks or more load the day, with new objects before each. Then the closing run merges
// their files, in some plans after loading one more object. Each plan has faults of both parts.
//
//   - The ticks get faults of a load, in most plans from the second tick on. One may also be frozen until another worker has closed the day.
//   - The merge's worker is killed or frozen while it reads, copies, swaps or cleans up, and another merges the day or
//     loads a late object in a tick. A dead worker's swap arrives late. The workflow is cancelled, terminated or reset.
//     A call fails or loses its reply.
//
// # Tasks
//
// DELETE, UPDATE, CLEAR COLUMN, COMPACT, convert, expire and vacuum run on a complete day, which afterwards takes late objects.
// The worker is killed, or frozen while another does the same task or loads a late object. The workflow is cancelled,
// terminated or reset. In S3, calls also fail or lose their replies, queries are evicted, and an object grows as it is expired.
// In a folder there are no calls to hold, so the worker is stopped when the file system reports a change.
//
// # Erasures
//
// The day has a file without the person, and files with the person's rows, lines that do not parse, and a neighbour
// whose name is one digit longer. `daybook erase` stores the request and is killed. Its workflow gets the faults
// of a task, and every later object has rows of the person. In S3 there are also these:
//
//   - A dead worker's copy or commit arrives after the erasure and a later run have ended.
//   - A run that began before the request has its upload, intent, copy or commit held until the erasure has ended.
//   - The config says engine: athena from the request on.
//
// # Passing
//
// A workflow is run again only after pending, a cancellation or a termination; any failure fails the plan. If the work
// ends before a fault has fired, the day gets more objects and it is done again. A plan passes if:
//
//   - the table has exactly the model's rows, daybook's count agrees, and every fault fired;
//   - no row was there twice after any call, query or file change that could show it to readers;
//   - no two queries that write were active at once, apart from an edit's that set properties or fill its own staged partition;
//   - no local load, expire, vacuum or erasure called Athena;
//   - no draft, copy, old version of either, unfinished upload or raw table is left, at most one run later;
//   - each tick left exactly the rows so far and the day open, unless a run had closed it;
//   - the closed day has one file for each partition, and passes verify;
//   - the task did its work, and expire took only objects whose rows are all in the table;
//   - where it archived them, restore gives each back, and no draft is left;
//   - an erased person is in no decoded file or old version in the warehouse and in no log, once the erasure has ended
//     and again after late objects, whose rows of the person no reader ever saw. The report counts the rows that went.
//
// The checker reads the catalog, the Iceberg metadata and the Parquet files itself. Trino reads the table as well
// at the end of each plan that ran a query, and of a quarter of the others in S3.
package chaos
