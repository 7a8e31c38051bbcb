// Package sources is the contract between connectors and the rest of tapdeck.
// A connector declares streams and reads them. It knows no SQL and no screen.
//
// # A plain connector
//
// Five types are enough, and the example shows them together:
//
//   - A [Connector] is one kind of source. Its Configure reads the config's keys from [Options].
//   - A [Source] is one account, with its streams.
//   - A [Stream] declares one table: its name, [Kind], columns and key, and a Read function.
//   - A [Task] is one call of Read. Rows go to its Output, through package row or jsonrow.
//   - A [Watcher] is told what a read is waiting for. Package gate does that for HTTP calls, and paces and retries them.
//
// The engine does the rest: it schedules reads, stores rows, and keeps track of what has been fetched.
//
// # A pass
//
// A pass brings one stream up to date. The engine calls the stream's Prepare, if it has one, for a [Plan].
// It then calls Read once or, for a [Windowed] stream, once for each range of time that the file lacks.
// A read may save a position with a checkpoint, and gets it back through [Resume] after an interruption.
// A read that has delivered all rows ends with a sweep, by which the engine finds those that were deleted.
//
// # What only some connectors need
//
//   - Reading by time: [Windows] in the plan, [WindowedTask] in the task.
//   - Selecting some kinds of row: [Selector] and [Parts].
//   - A daily quota of bytes: [Metered] in the plan, [MeteredTask] in the task. For any daily limit, [BudgetSpent].
//   - Checking the file against the source: [CountRequest] and [ReviseRequest].
//   - Saying what a pass would cost: [EstimateRequest].
//   - One read that fills many tables: Stream.Members and [Versions].
//   - Facts that outlast a run: [Memory].
//   - Forgetting a person: [People].
//   - Views over the tables: [View] and [Model].
package sources
