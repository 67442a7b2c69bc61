#pragma once

namespace perfsym::core {

/// A pattern for the functions by which CPython only gets from one call to the next.
inline constexpr const char* kPythonCalls =
    R"(^_?(PyEval_(Eval|Vector)|PyRun_|PyVectorcall_)|^_?Py\w*_\w*(Vector[cC]all|FastCall|MakeTpCall|Call)\w*\b|^_TAIL_CALL_|^py_trampoline|)"
    R"(^(method|cfunction|type|slot_tp|object)_(vector|va)?call\w*\b|^(pymain|pyrun)_|^Py_(Run|Bytes)Main\b|^run_(mod|eval_code_obj)\b|)"
    R"(^(function_code_fastcall|gen_(send_ex2?|iternext)|slot_tp_init)\b)";

}  // namespace perfsym::core
