//go:build cgo

package query

/*
#include <stdint.h>
#include <stdlib.h>

void logkilnBind(void *info);
void logkilnInit(void *info);
void logkilnFill(void *info, void *chunk);
void logkilnRelease(void *cell);
*/
import "C"

import (
	"context"
	"fmt"
	"runtime/cgo"
	"sync/atomic"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
)

// placeholder is the function's first column, which has no values and which the view hides.
// DuckDB asks for the first column where it needs only the number of rows.
const placeholder = "logkiln_placeholder"

// table shows a Table to DuckDB as a view of a table function. DuckDB calls the exported
// functions on threads of its own.
type table struct {
	Table
	engine   *engine
	function string
	// uses counts the places where the statement being bound names the table.
	uses    atomic.Int32
	wasRead atomic.Bool
	// madeUp are the columns that were added for FieldsUnknown. Their type fits any use.
	madeUp []string
	hint   *filter.Expr
}

func (t *table) register(ctx context.Context) error {
	function := duckdb.CreateTableFunction()
	defer duckdb.DestroyTableFunction(&function)
	duckdb.TableFunctionSetName(function, t.function)
	duckdb.TableFunctionSetExtraInfo(function, hold(t), C.logkilnRelease)
	duckdb.TableFunctionSupportsProjectionPushdown(function, true)
	duckdb.TableFunctionSetBind(function, C.logkilnBind)
	duckdb.TableFunctionSetInit(function, C.logkilnInit)
	duckdb.TableFunctionSetFunction(function, C.logkilnFill)
	if duckdb.RegisterTableFunction(t.engine.connection, function) == duckdb.StateError {
		return fmt.Errorf("DuckDB refuses the table %s", t.Name)
	}
	return t.define(ctx)
}

func (t *table) define(ctx context.Context) error {
	return t.engine.execute(ctx, statement{text: fmt.Sprintf("CREATE OR REPLACE VIEW %s AS %s", quoteName(t.Name), t.definition())})
}

func (t *table) definition() string {
	columns := fmt.Sprintf("* EXCLUDE (%s)", placeholder)
	for _, name := range t.madeUp {
		columns += ", NULL AS " + quoteName(name)
	}
	return fmt.Sprintf("SELECT %s FROM %s()", columns, t.function)
}

// needsCopy reports whether the table has so many uses, and can be read only once.
func (t *table) needsCopy(uses int32) bool {
	return t.Once && !t.FieldsUnknown && t.uses.Load() >= uses
}

// hold returns a pointer that C may keep, for held and logkilnRelease.
func hold(value any) unsafe.Pointer {
	cell := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(cell) = cgo.NewHandle(value)
	return cell
}

func held(cell unsafe.Pointer) any { return (*cgo.Handle)(cell).Value() }

//export logkilnRelease
func logkilnRelease(cell unsafe.Pointer) {
	if f, ok := held(cell).(*feed); ok {
		f.stop()
	}
	(*cgo.Handle)(cell).Delete()
	C.free(cell)
}

//export logkilnBind
func logkilnBind(pointer unsafe.Pointer) {
	info := duckdb.BindInfo{Ptr: pointer}
	t := held(duckdb.BindGetExtraInfo(info)).(*table)
	t.uses.Add(1)
	fields := append([]batch.Field{{Name: placeholder, Type: batch.Bool}}, t.Fields...)
	for i, name := range distinctNames(batch.Schema{Fields: fields}.Names()) {
		logical := inputType(fields[i].Type)
		duckdb.BindAddResultColumn(info, name, logical)
		duckdb.DestroyLogicalType(&logical)
	}
	duckdb.BindSetCardinality(info, duckdb.IdxT(t.Rows), false)
}

//export logkilnInit
func logkilnInit(pointer unsafe.Pointer) {
	info := duckdb.InitInfo{Ptr: pointer}
	t := held(duckdb.InitGetExtraInfo(info)).(*table)
	var fields []batch.Field
	var targets []duckdb.IdxT
	for i := range duckdb.InitGetColumnCount(info) {
		if at := duckdb.InitGetColumnIndex(info, i); at > 0 {
			fields, targets = append(fields, t.Fields[at-1]), append(targets, i)
		}
	}
	duckdb.InitSetInitData(info, hold(newFeed(t, fields, targets)), C.logkilnRelease)
	duckdb.InitSetMaxThreads(info, duckdb.IdxT(t.engine.threads))
}

//export logkilnFill
func logkilnFill(pointer, chunk unsafe.Pointer) {
	info := duckdb.FunctionInfo{Ptr: pointer}
	if err := held(duckdb.FunctionGetInitData(info)).(*feed).fill(duckdb.DataChunk{Ptr: chunk}); err != nil {
		duckdb.FunctionSetError(info, err.Error())
	}
}
