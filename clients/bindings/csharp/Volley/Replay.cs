#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Volley
{
    public delegate void ReplayEventHandler(in GameEvent happened);

    /// <summary>Plays a replay, forwards and by seeking. Use it from one thread at a time.</summary>
    public sealed unsafe class Replay : IDisposable
    {
        static readonly Native.ReplayEventCallback EventCallback = OnEvent;
        static readonly IntPtr EventPointer = Marshal.GetFunctionPointerForDelegate(EventCallback);

        readonly CachedText match = new(), message = new(), pack = new(), settings = new();
        readonly CachedText[] players = { new(), new(), new(), new() };
        IntPtr replay;
        GCHandle self;
        CallGuard guard;

        /// <summary>Copies the bytes, and starts at tick 0.</summary>
        /// <exception cref="VolleyException">They are no replay of this game and version.</exception>
        public Replay(Rules rules, ReadOnlySpan<byte> bytes)
        {
            Native.Error error;
            fixed (byte* start = bytes) replay = Native.volley_replay_open(rules.Table, start, (nuint)bytes.Length, &error);
            if (replay == IntPtr.Zero) throw Native.Failure(&error);
            self = GCHandle.Alloc(this, GCHandleType.Weak);
        }

        ~Replay() => Free();

        /// <summary>Raised inside <see cref="Step"/>, which throws whatever a handler threw.</summary>
        public event ReplayEventHandler? Event;

        IntPtr Handle => replay != IntPtr.Zero ? replay : throw new ObjectDisposedException(nameof(Replay));

        // The collector may otherwise finalize a replay during the last call that is made on it.
        T KeptAlive<T>(T value)
        {
            GC.KeepAlive(this);
            return value;
        }

        public ReplayStatus Status => KeptAlive(*Native.volley_replay_get_status(Handle));

        /// <summary>The state at the status's tick, for the game's own C functions.</summary>
        public IntPtr Game => KeptAlive(Native.volley_replay_game(Handle));

        public string Match => KeptAlive(match.Read(Status.match));
        /// <summary>Why a sandboxed game has trapped, if it has by this tick; else "".</summary>
        public string Message => KeptAlive(message.Read(Status.message));

        public string Pack => KeptAlive(pack.Read(Status.pack));
        public string Settings => KeptAlive(settings.Read(Status.settings));
        public string PlayerName(int seat) => KeptAlive(players[seat].Read(Status.players[seat]));

        /// <summary>Runs the next tick, or returns false at the end.</summary>
        /// <exception cref="VolleyException">The game came to another state than was recorded.</exception>
        public bool Step()
        {
            if (Status.Tick == Status.TickCount) return false;
            Native.Error error;
            guard.Enter();
            bool agreed = Native.volley_replay_step(replay, EventPointer, GCHandle.ToIntPtr(self), &error) != 0;
            guard.Leave();
            return agreed ? true : throw Native.Failure(&error);
        }

        /// <exception cref="VolleyException">There is no such tick, or its state is not the recorded one.</exception>
        public void Seek(uint tick)
        {
            guard.RequireOutside();
            Native.Error error;
            if (KeptAlive(Native.volley_replay_seek(Handle, tick, &error)) == 0) throw Native.Failure(&error);
        }

        /// <summary>A save of the state at this tick, for <see cref="SessionOptions.Save"/> or the admin API.</summary>
        /// <exception cref="VolleyException">The game cannot be saved.</exception>
        public byte[] Save()
        {
            guard.RequireOutside();
            nuint size;
            Native.Error error;
            byte* bytes = Native.volley_replay_save(Handle, &size, &error);
            if (bytes == null) throw Native.Failure(&error);
            return KeptAlive(new ReadOnlySpan<byte>(bytes, (int)size).ToArray());
        }

        public void Dispose()
        {
            guard.RequireOutside();
            Free();
            GC.SuppressFinalize(this);
        }

        void Free()
        {
            if (replay != IntPtr.Zero) Native.volley_replay_close(replay);
            replay = IntPtr.Zero;
            if (self.IsAllocated) self.Free();
        }

        [MonoPInvokeCallback(typeof(Native.ReplayEventCallback))]
        static void OnEvent(IntPtr user, GameEvent* happened)
        {
            var owner = (Replay)GCHandle.FromIntPtr(user).Target;
            try { owner.Event?.Invoke(in *happened); }
            catch (Exception exception) { owner.guard.Keep(exception); }
        }
    }
}
