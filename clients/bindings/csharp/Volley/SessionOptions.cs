#nullable enable
using System;

namespace Volley
{
    /// <summary>How to join or start a match. Whatever is null takes Volley's default.</summary>
    public sealed class SessionOptions
    {
        /// <summary>For <see cref="InputDelayTicks"/>: follow the round trip.</summary>
        public const int AutomaticDelay = -1;

        /// <summary>The match's name. Only an offline session needs none.</summary>
        public string? Match { get; set; }

        /// <summary>A name, for the partner and the server's log.</summary>
        public string? Player { get; set; }

        /// <summary>For a server that has a key.</summary>
        public string? Token { get; set; }

        /// <summary>0, 1, <see cref="Volley.Seat.Any"/> or <see cref="Volley.Seat.Spectator"/>.</summary>
        public int? Seat { get; set; }

        /// <summary>An earlier session's ticket, to take its seat back.</summary>
        public byte[]? Ticket { get; set; }

        public uint? WindowTicks { get; set; }
        public int? InputDelayTicks { get; set; }
        public uint? HistoryTicks { get; set; }
        public uint? GiveUpMs { get; set; }

        // How the match is to be, if this client creates it. The two texts are JSON objects.
        public string? Pack { get; set; }
        public string? Settings { get; set; }
        public string? PlayerData { get; set; }
        public ulong? Seed { get; set; }

        internal unsafe Native.Options ToNative(Arguments arguments)
        {
            Native.Options native;
            Native.volley_session_defaults(&native, (nuint)sizeof(Native.Options));
            native.Match = arguments.Text(Match);
            native.Player = arguments.Text(Player);
            native.Token = arguments.Text(Token);
            native.Seat = Seat ?? native.Seat;
            native.WindowTicks = WindowTicks ?? native.WindowTicks;
            native.InputDelayTicks = InputDelayTicks ?? native.InputDelayTicks;
            native.HistoryTicks = HistoryTicks ?? native.HistoryTicks;
            native.GiveUpMs = GiveUpMs ?? native.GiveUpMs;
            native.Pack = arguments.Text(Pack);
            native.Settings = arguments.Text(Settings);
            native.PlayerData = arguments.Text(PlayerData);
            native.Seed = Seed ?? 0;
            native.HasSeed = (byte)(Seed.HasValue ? 1 : 0);
            if (Ticket == null) return native;

            if (Ticket.Length != Native.TicketSize) throw new ArgumentException($"A ticket has {Native.TicketSize} bytes.");
            Ticket.CopyTo(new Span<byte>(native.Ticket, Native.TicketSize));
            return native;
        }
    }
}
