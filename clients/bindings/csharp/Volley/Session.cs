#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Volley
{
    /// <summary>
    /// One player's or spectator's side of a match, on a server or offline. Subscribe to its events,
    /// call <see cref="Update"/> once a frame, and draw <see cref="Game"/>.
    /// </summary>
    /// <remarks>
    /// Use a session from one thread at a time. Handlers run inside <see cref="Update"/> and
    /// <see cref="Dispose"/>, and may only read the session and send commands. If one throws, the call
    /// finishes its work and then throws that exception. A frame allocates nothing.
    /// </remarks>
    public sealed unsafe partial class Session : IDisposable
    {
        /// <summary>The most bytes in a command.</summary>
        public const int CommandMax = 1024;

        readonly int inputSize;
        readonly CachedText message = new(), pack = new(), settings = new(), refusal = new(), commandError = new();
        readonly CachedText[] players = { new(), new(), new(), new() };

        IntPtr client;
        CallGuard guard;

        // What C knows this session by. The handle is weak, so that a forgotten session is finalized.
        GCHandle self;

        Session(Rules rules)
        {
            inputSize = rules.InputSize;
            self = GCHandle.Alloc(this, GCHandleType.Weak);
        }

        ~Session() => Free();

        /// <summary>Starts to join a match. The server need not be up yet.</summary>
        /// <param name="address">"HOST:PORT". If the host is a name, this call waits for a name server.</param>
        /// <exception cref="VolleyException">The address or an option is wrong.</exception>
        public static Session Connect(Rules rules, string address, SessionOptions options)
        {
            using var arguments = new Arguments();
            var opened = new Session(rules);
            Native.Options native = opened.WithCallbacks(options.ToNative(arguments));
            Native.Error error;
            opened.client = Native.volley_client_open(rules.Table, arguments.Text(address), &native, &error);
            return opened.client != IntPtr.Zero ? opened : throw Native.Failure(&error);
        }

        /// <summary>Starts to join a match through whichever of a fleet's servers answers first.</summary>
        /// <param name="addresses">Up to 16 of "HOST:PORT", such as a match's <c>addresses</c> in the admin API.</param>
        /// <exception cref="VolleyException">An address or an option is wrong.</exception>
        public static Session Connect(Rules rules, IEnumerable<string> addresses, SessionOptions options) =>
            Connect(rules, string.Join(",", addresses), options);

        /// <summary>Starts a match with no server. The options' pack may be a folder.</summary>
        /// <param name="withPartner">Whether <see cref="PartnerInput"/> plays the seats that are left, or as many
        /// of them as the options' MinPlayers needs.</param>
        /// <exception cref="VolleyException">An option is wrong, or the pack does not load.</exception>
        public static Session Offline(Rules rules, SessionOptions options, bool withPartner = false)
        {
            using var arguments = new Arguments();
            var opened = new Session(rules);
            Native.Options native = opened.WithCallbacks(options.ToNative(arguments));
            if (withPartner) native.OtherInput = Marshal.GetFunctionPointerForDelegate(OtherInputCallback);
            else native.MinPlayers = 1;
            Native.Error error;
            opened.client = Native.volley_client_open_offline(rules.Table, &native, &error);
            return opened.client != IntPtr.Zero ? opened : throw Native.Failure(&error);
        }

        IntPtr Client => client != IntPtr.Zero ? client : throw new ObjectDisposedException(nameof(Session));
        IntPtr Handle => Native.volley_client_session(Client);

        // The collector may otherwise finalize a session during the last call that is made on it.
        T KeptAlive<T>(T value)
        {
            GC.KeepAlive(this);
            return value;
        }

        // ---- Driving ----

        /// <summary>Receives, runs the ticks that are due, and sends, and never waits.</summary>
        public void Update()
        {
            IntPtr open = Client;
            guard.Enter();
            Native.volley_client_update(open);
            guard.Leave();
        }

        /// <summary>For a loop with no frames: sleeps until the next update has work, or this long.</summary>
        public void Wait(uint timeoutMs)
        {
            guard.RequireOutside();
            Native.volley_client_wait(Client, timeoutMs);
            GC.KeepAlive(this);
        }

        /// <summary>Asks for the match to be paused, or to go on.</summary>
        public void Pause(bool paused)
        {
            guard.RequireOutside();
            Native.volley_session_pause(Handle, (byte)(paused ? 1 : 0));
            GC.KeepAlive(this);
        }

        /// <summary>
        /// Sends bytes to the rules' <c>command</c>. It is predicted at once, and runs exactly once and in
        /// order on every peer. A seat may send 30 a second, and 60 at once.
        /// </summary>
        /// <param name="seat">One of this session's; the player's own by default.</param>
        /// <returns>False if it is refused, and <see cref="CommandError"/> then says why.</returns>
        public bool Command(ReadOnlySpan<byte> bytes, int? seat = null)
        {
            fixed (byte* start = bytes)
                return KeptAlive(Native.volley_session_command(Handle, seat ?? Status.Seat, start, (nuint)bytes.Length)) != 0;
        }

        /// <summary>Sends a text as a command, in UTF-8 and with no NUL after it.</summary>
        public bool Command(string text, int? seat = null)
        {
            int size = Encoding.UTF8.GetByteCount(text);
            Span<byte> bytes = size <= CommandMax ? stackalloc byte[size] : new byte[size];
            Encoding.UTF8.GetBytes(text, bytes);
            return Command(bytes, seat);
        }

        /// <summary>The game as it is now, for <see cref="SessionOptions.Save"/> or the admin API.</summary>
        /// <exception cref="VolleyException">The session is not offline, or its game cannot be saved.</exception>
        public byte[] Save()
        {
            guard.RequireOutside();
            nuint size;
            Native.Error error;
            byte* bytes = Native.volley_session_save(Handle, &size, &error);
            if (bytes == null) throw Native.Failure(&error);
            return KeptAlive(new ReadOnlySpan<byte>(bytes, (int)size).ToArray());
        }

        /// <summary>Writes a line for each tick that is confirmed from now on, for <c>volley desync</c>.</summary>
        public void LogHashes(string path)
        {
            guard.RequireOutside();
            using var arguments = new Arguments();
            Native.Error error;
            if (KeptAlive(Native.volley_client_log_hashes(Client, arguments.Text(path), &error)) == 0) throw Native.Failure(&error);
        }

        /// <summary>Gives up the seat, and waits up to a second for the server to hear of it.</summary>
        public void Dispose()
        {
            guard.Enter();
            Free();
            GC.SuppressFinalize(this);
            guard.Leave();
        }

        void Free()
        {
            if (client != IntPtr.Zero) Native.volley_client_close(client);
            client = IntPtr.Zero;
            if (self.IsAllocated) self.Free();
        }

        // ---- Reading ----

        public Status Status => KeptAlive(*Native.volley_session_status(Handle));

        /// <summary>The newest predicted state, for the game's own C functions; zero until there is one.</summary>
        public IntPtr Game => KeptAlive(Native.volley_session_game(Handle));

        /// <summary>How far the time is from the newest tick towards the next, from 0 to 1.</summary>
        public float Fraction => KeptAlive(Native.volley_client_fraction(Client));

        /// <summary>Why the session failed, or a sandboxed game trapped; else the server's notice; else "".</summary>
        public string Message => KeptAlive(message.Read(Status.message));

        /// <summary>The server's reason for its last refusal, as one word; else "".</summary>
        public string Refusal => KeptAlive(refusal.Read(Status.refusal));

        /// <summary>Why the last command was refused, or why some were lost with their seat; else "".</summary>
        public string CommandError => KeptAlive(commandError.Read(Status.commandError));

        public string Pack => KeptAlive(pack.Read(Status.pack));

        /// <summary>The match's settings, as a JSON object.</summary>
        public string Settings => KeptAlive(settings.Read(Status.settings));

        /// <summary>Who last took a seat; or "".</summary>
        public string PlayerName(int seat) => KeptAlive(players[seat].Read(Status.players[seat]));

        /// <summary>A secret. Keep it, to take the seat back after a restart.</summary>
        public byte[] CopyTicket() =>
            KeptAlive(new ReadOnlySpan<byte>(Native.volley_client_ticket(Client), Native.TicketSize).ToArray());

        /// <summary>All that has crossed the network, with headers, and what was dropped unread.</summary>
        public (ulong BytesUp, ulong BytesDown, ulong StrayDatagrams) Traffic
        {
            get
            {
                ulong up, down;
                Native.volley_client_traffic(Client, &up, &down);
                return KeptAlive((up, down, Native.volley_client_stray_datagrams(client)));
            }
        }
    }
}
