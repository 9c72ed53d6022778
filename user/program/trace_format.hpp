// What the tracer is told, and what it writes. Each process that starts CUDA leaves two files in
// the trace folder, with names that sort by the time of that start. NAME.data holds the bytes that
// were copied to the host, and NAME.log has one record a line:
//
//   kernel ID SYMBOL                        gives a kernel's mangled name a number
//   launch ID START END REGISTERS SHARED    one run of it, in nanoseconds on the GPU's clock
//   output BUFFER ADDRESS TYPE WHERE        a kernel was given this pointer to write through. WHERE
//                                           is "device", or "host" for managed and mapped memory
//   copy OFFSET BUFFER SOURCE HOST WIDTH PITCH ROWS
//                                           a copy to the host, whose rows are at OFFSET in
//                                           NAME.data
//   digest OFFSET                           a copy of which only an 8-byte hash was kept
//   error CODE FUNCTION NAME                a CUDA call failed
//   failure TEXT                            the tracer itself failed
//   busy                                    work was issued that the files may not show yet
//   flushed                                 the files show all work so far
//
// BUFFER is the driver's number for an allocation, or 0 if there is none.
#pragma once

namespace tilewright::program {

inline constexpr const char* trace_folder_variable = "TILEWRIGHT_TRACE_FOLDER";
/// The most bytes of copies that a process keeps whole. Without it, no copy is recorded.
inline constexpr const char* trace_bytes_variable = "TILEWRIGHT_TRACE_BYTES";
/// If this is 1, the tracer flushes whenever the program waits for the GPU. That is slow, but a
/// program that ends with `_exit` gives it no other chance.
inline constexpr const char* trace_eagerly_variable = "TILEWRIGHT_TRACE_EAGERLY";

}  // namespace tilewright::program
