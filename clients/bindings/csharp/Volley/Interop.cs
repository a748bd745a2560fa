// What crossing into C takes: memory for arguments, texts that come back, and callbacks.
#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Volley
{
    /// <summary>Keeps the arguments of one call where C can read them.</summary>
    sealed class Arguments : IDisposable
    {
        readonly List<GCHandle> pinned = new List<GCHandle>();

        public IntPtr Text(string? text)
        {
            if (text == null) return IntPtr.Zero;
            if (text.IndexOf('\0') >= 0) throw new ArgumentException("A text may not hold a NUL.");
            return Items(Encoding.UTF8.GetBytes(text + '\0'));
        }

        public IntPtr Items<T>(T[]? items) where T : unmanaged
        {
            if (items == null) return IntPtr.Zero;
            var handle = GCHandle.Alloc(items, GCHandleType.Pinned);
            pinned.Add(handle);
            return handle.AddrOfPinnedObject();
        }

        public void Dispose()
        {
            foreach (GCHandle handle in pinned) handle.Free();
        }
    }

    /// <summary>Makes a string of a C text only when the text has changed.</summary>
    sealed unsafe class CachedText
    {
        byte[] bytes = Array.Empty<byte>();
        string text = "";

        public string Read(IntPtr pointer)
        {
            int length = 0;
            while (((byte*)pointer)[length] != 0) length++;
            var present = new ReadOnlySpan<byte>((void*)pointer, length);
            if (present.SequenceEqual(bytes)) return text;
            bytes = present.ToArray();
            return text = Encoding.UTF8.GetString(bytes);
        }
    }

    /// <summary>
    /// Brackets a call from which C may call back. An exception must not unwind through C, so a
    /// callback keeps it here, and it is thrown when the call has returned.
    /// </summary>
    struct CallGuard
    {
        bool inside;
        ExceptionDispatchInfo? first;

        public void RequireOutside()
        {
            if (inside) throw new InvalidOperationException("A handler may only read its session or replay.");
        }

        public void Enter()
        {
            RequireOutside();
            inside = true;
        }

        public void Keep(Exception exception) => first ??= ExceptionDispatchInfo.Capture(exception);

        public void Leave()
        {
            ExceptionDispatchInfo? kept = first;
            inside = false;
            first = null;
            kept?.Throw();
        }
    }
}
