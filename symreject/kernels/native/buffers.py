"""LLVM functions that move numbers between arrays and the buffers of a block."""

BLOCK = 256

_LIST = f"""
; Lists the places of a block's bits that are set, clears them, and gives their number.
define internal i64 @list(ptr %places, ptr %bits) {{
entry:
  br label %word
word:
  %start = phi i64 [0, %entry], [%following, %done]
  %before = phi i64 [0, %entry], [%count, %done]
  %offset = lshr i64 %start, 3
  %source = getelementptr i8, ptr %bits, i64 %offset
  %all = load i64, ptr %source
  store i64 0, ptr %source
  br label %test
test:
  %left = phi i64 [%all, %word], [%rest, %bit]
  %count = phi i64 [%before, %word], [%more, %bit]
  %none = icmp eq i64 %left, 0
  br i1 %none, label %done, label %bit
bit:
  %lowest = call i64 @llvm.cttz.i64(i64 %left, i1 true)
  %place = add i64 %start, %lowest
  %target = getelementptr i64, ptr %places, i64 %count
  store i64 %place, ptr %target
  %more = add i64 %count, 1
  %below = sub i64 %left, 1
  %rest = and i64 %left, %below
  br label %test
done:
  %following = add i64 %start, 64
  %inside = icmp slt i64 %following, {BLOCK}
  br i1 %inside, label %word, label %end
end:
  ret i64 %count
}}
declare i64 @llvm.cttz.i64(i64, i1)
declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
"""

# Moves `count` numbers, and the last of them again up to `padded`. The `offsets` are in bytes, for turn i and number j.
_MOVE = """
define internal void @{name}({parameters}, i64 %count, i64 %padded) {{
entry:
  %last = sub i64 %count, 1
  br label %next
next:
  %i = phi i64 [0, %entry], [%following, %next]
  %inside = icmp slt i64 %i, %last
  %j = select i1 %inside, i64 %i, i64 %last
  {offsets}
  %source = getelementptr i8, ptr %from, i64 %from.offset
  %target = getelementptr i8, ptr %to, i64 %to.offset
  %value = load double, ptr %source, align 1
  store double %value, ptr %target, align 1
  %following = add i64 %i, 1
  %more = icmp slt i64 %following, %padded
  br i1 %more, label %next, label %end
end:
  ret void
}}
"""
_STRIDED = """
  %from.offset = mul i64 %j, %from.step
  %to.offset = mul i64 %i, %to.step"""
_LISTED = """
  %listed = getelementptr i64, ptr %places, i64 %j
  %place = load i64, ptr %listed
  %{}.offset = shl i64 %place, 3
  %{}.offset = shl i64 %i, 3"""
_WITH_STEPS, _WITH_PLACES = "ptr %to, i64 %to.step, ptr %from, i64 %from.step", "ptr %to, ptr %from, ptr %places"

FUNCTIONS = (
    _LIST
    + _MOVE.format(name="copy", parameters=_WITH_STEPS, offsets=_STRIDED)
    + _MOVE.format(name="gather", parameters=_WITH_PLACES, offsets=_LISTED.format("from", "to"))
    + _MOVE.format(name="scatter", parameters=_WITH_PLACES, offsets=_LISTED.format("to", "from"))
)
