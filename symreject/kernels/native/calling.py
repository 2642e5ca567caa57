"""LLVM functions by which a loop hands some numbers on: to another loop, or to Python while there is none.

An exception stays set until the loop ends, and NumPy then raises it, as it does for its own integer powers.
"""

HANDLER, NEXT = "handler", "next.{}"
PYTHON_FUNCTIONS = (
    *("PyGILState_Ensure", "PyGILState_Release", "PyEval_SaveThread", "PyEval_RestoreThread"),
    *("PyErr_Occurred", "PyObject_CallFunction", "Py_DecRef"),
)

TO_PYTHON = f"""
@{HANDLER} = global ptr null
@format = private constant [4 x i8] c"iKi\\00"
define internal void @python(i32 %slot, ptr %rows, i32 %width) {{
entry:
  %state = call i32 @PyGILState_Ensure()
  %error = call ptr @PyErr_Occurred()
  %clear = icmp eq ptr %error, null
  br i1 %clear, label %call, label %end
call:
  %handler = load ptr, ptr @{HANDLER}
  %start = ptrtoint ptr %rows to i64
  %none = call ptr (ptr, ptr, ...) @PyObject_CallFunction(ptr %handler, ptr @format, i32 %slot, i64 %start, i32 %width)
  call void @Py_DecRef(ptr %none)
  br label %end
end:
  call void @PyGILState_Release(i32 %state)
  ret void
}}
declare i32 @PyGILState_Ensure()
declare void @PyGILState_Release(i32)
declare ptr @PyEval_SaveThread()
declare void @PyEval_RestoreThread(ptr)
declare ptr @PyErr_Occurred()
declare ptr @PyObject_CallFunction(ptr, ptr, ...)
declare void @Py_DecRef(ptr)
"""


def handing_on(name: str, slot: int, count: int, width: int) -> str:
    """A function of `count` vectors. They are stored as rows, and one more row is for the result."""
    kind, next_loop = f"<{width} x double>", f"@{NEXT.format(slot)}"
    rows = [
        f"""%row{i} = getelementptr {kind}, ptr %rows, i64 {i}
        store {kind} {f"%a{i}" if i < count else "zeroinitializer"}, ptr %row{i}
        %operand{i} = getelementptr ptr, ptr %operands, i64 {i}
        store ptr %row{i}, ptr %operand{i}"""
        for i in range(count + 1)
    ]
    return f"""
{next_loop} = global ptr null
@{name}.size = private constant i64 {width}
@{name}.steps = private constant [{count + 1} x i64] [{", ".join(["i64 8"] * (count + 1))}]
define internal {kind} @{name}({", ".join(f"{kind} %a{i}" for i in range(count))}) nounwind {{
entry:
  %rows = alloca {kind}, i64 {count + 1}
  %operands = alloca ptr, i64 {count + 1}
  {" ".join(rows)}
  %known = load atomic ptr, ptr {next_loop} acquire, align 8
  %unknown = icmp eq ptr %known, null
  br i1 %unknown, label %ask, label %asked
ask:
  call void @python(i32 {slot}, ptr %rows, i32 {width})
  br label %asked
asked:
  %loop = load atomic ptr, ptr {next_loop} acquire, align 8
  %none = icmp eq ptr %loop, null
  br i1 %none, label %end, label %run
run:
  call void %loop(ptr %operands, ptr @{name}.size, ptr @{name}.steps, ptr null)
  br label %end
end:
  %result = load {kind}, ptr %row{count}
  ret {kind} %result
}}
"""
