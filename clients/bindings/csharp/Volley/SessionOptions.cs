#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Volley
{
    /// <summary>Whether a session is to make its match, or to find it.</summary>
    public enum Intent
    {
        CreateOrJoin,

        /// <summary>Refused, as "name_taken", if another has made a match of the name.</summary>
        Create,

        /// <summary>Refused, as "no_match", if there is none.</summary>
        Join,
    }

    /// <summary>Another player at this machine, whose input <see cref="Session.PartnerInput"/> asks for.</summary>
    public sealed class Guest
    {
        public string? Player { get; set; }

        /// <summary>A JSON object, for the rules' <c>join</c>.</summary>
        public string? PlayerData { get; set; }
    }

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

        /// <summary>From 0 to 3, or <see cref="Volley.Seat.Any"/> or <see cref="Volley.Seat.Spectator"/>.</summary>
        public int? Seat { get; set; }

        public Intent Intent { get; set; }

        /// <summary>Up to three, who take the lowest free seats. With a token, the token names them.</summary>
        public IReadOnlyList<Guest>? Guests { get; set; }

        /// <summary>Offline only: continues from these bytes, in place of a new game.</summary>
        public byte[]? Save { get; set; }

        /// <summary>Has the pack's files that the game ships, which are then not downloaded.</summary>
        public string? PackFolder { get; set; }

        /// <summary>Keeps the files of large packs. It is the user's cache by default, and "" is none.</summary>
        public string? CacheFolder { get; set; }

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
        public uint? Seats { get; set; }
        public uint? MinPlayers { get; set; }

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
            native.Intent = (int)Intent;
            native.Seats = Seats ?? native.Seats;
            native.MinPlayers = MinPlayers ?? native.MinPlayers;
            native.Guests = arguments.Items(Guests?.Select(guest =>
                new Native.Player { Name = arguments.Text(guest.Player), Data = arguments.Text(guest.PlayerData) }).ToArray());
            native.GuestCount = (nuint)(Guests?.Count ?? 0);
            native.Save = arguments.Items(Save);
            native.SaveSize = (nuint)(Save?.Length ?? 0);
            native.PackFolder = arguments.Text(PackFolder);
            native.CacheFolder = arguments.Text(CacheFolder);
            if (Ticket == null) return native;

            if (Ticket.Length != Native.TicketSize) throw new ArgumentException($"A ticket has {Native.TicketSize} bytes.");
            Ticket.CopyTo(new Span<byte>(native.Ticket, Native.TicketSize));
            return native;
        }
    }
}
