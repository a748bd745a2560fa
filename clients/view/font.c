// A font of strokes: the capitals of Latin, Greek and Cyrillic, their accents, digits and
// punctuation. A small letter is drawn as its capital.
//
// Outlines are written as in atlas.c, on a grid 4 wide and 6 high. The tables list characters in
// groups, with a space between groups. The first character of a group is drawn for all of them.
#include "clients/view/font.h"

#include "sim/rules/utf8.h"

#include <assert.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

// From the space to the underscore.
static const char *const ASCII[] = {
    "",
    "2622 2020",
    "1615 3635",
    "1016 3036 0242 0444",
    "450504434101 2026",
    "0046 0505 4141",
    "401526350201102042",
    "2625",
    "36141230",
    "16343210",
    "1135 1531 0343",
    "2125 0343",
    "2110",
    "0343",
    "2020",
    "0046",
    "100105163645413010",
    "152620 1030",
    "05163645440040",
    "05163645443313 334241301001",
    "30360242",
    "4606043443413000",
    "36160501103041423303",
    "064610",
    "13040516364544331302011030414233",
    "10304145361605041343",
    "2424 2121",
    "2424 2110",
    "450341",
    "0242 0444",
    "054301",
    "051636454422 2020",
    "3010010516364542222434",
    "0004264440 0242",
    "00063645443303 3342413000",
    "4536160501103041",
    "00062644422000",
    "46060040 0333",
    "460600 0333",
    "45361605011030414323",
    "0006 4046 0343",
    "1030 2026 1636",
    "4641301001",
    "0006 460340",
    "060040",
    "0006234640",
    "00064046",
    "100105163645413010",
    "00063645443303",
    "100105163645413010 2240",
    "00063645443303 2340",
    "453616050413334241301001",
    "0646 2620",
    "060110304146",
    "062046",
    "0610233046",
    "0046 0640",
    "062346 2320",
    "06460040",
    "36161030",
    "0640",
    "16363010",
    "042644",
    "0040",
};

// clang-format off
static const char SAME_SHAPES[] =
    "AАаΑα BВвΒβ CСс EЕеΕε HНнΗηĦħ IІіΙιı JЈј KКкΚκĸ LĿŀ MМмΜμ NΝνŊŋ OОоΟο PРрΡρ SЅѕſ TТтΤτŦŧ "
    "XХхΧχ× YΥυ ZΖζ '`‘’ʼ \"“” -~–— :| /÷ ({ )}";

static const struct {
    const char *characters, *outline;
} OTHERS[] = {
    {"□", "0006464000"},
    {"Ææ", "002646 2620 2040 1333"},
    {"ÐðĐđ", "10163644423010 0323"},
    {"Łł", "161040 0234"},
    {"Œœ", "461605011040 2620 2343"},
    {"Øø", "100105163645413010 0046"},
    {"Þþ", "0006 053544433202"},
    {"ßẞ", "0005163645243342413010"},
    {"Δδ", "00264000"},
    {"Θθ", "100105163645413010 1333"},
    {"Λλ", "002640"},
    {"Ξξ", "0646 1333 0040"},
    {"Σσς", "4606230040"},
    {"Ψψ", "060312324346 2620"},
    {"Ωω", "001011030516364543313040"},
    {"Бб", "4606003041433404"},
    {"ГгΓγ", "000646"},
    {"Ґґ", "00054546"},
    {"Дд", "00014140 11163631"},
    {"Ђђ", "0636 1610 1434434130"},
    {"Єє", "4536160501103041 0333"},
    {"Жж", "2026 061300 463340 1333"},
    {"Зз", "051636454433 13334241301001"},
    {"Ии", "06004640"},
    {"Лл", "0011164640"},
    {"Љљ", "0016262030414233 2333"},
    {"Њњ", "0006 262030414233 0333"},
    {"ПпΠπ", "00064640"},
    {"Ћћ", "0636 1610 14344340"},
    {"Уу", "06041343 4641301001"},
    {"ФфΦφ", "2026 150403123243443515"},
    {"Цц", "06014140 3631"},
    {"Чч", "06041343 4640"},
    {"Џџ", "06014146 2120"},
    {"Шш", "06004046 2025"},
    {"Щщ", "06015150 2125 4146"},
    {"Ъъ", "0616103041433414"},
    {"Ыы", "06001021231404 4640"},
    {"Ьь", "06003041433404"},
    {"Ээ", "0516364541301001 1343"},
    {"Юю", "0006 0323 21253645413021"},
    {"Яя", "40461605041343 2300"},
};

enum { ABOVE = 7, BELOW = -2, ACCENT_HEIGHT = 2 };

// A character with two accents is listed under both, and the earlier one is the nearer to it.
static const struct accent {
    const char *combining; // The accent as a character of its own, which follows its letter.
    const char *outline;
    int rise;
    const char *groups;
} ACCENTS[] = {
    {"\u0302", "102130", ABOVE, "AÂâẤấẦầẨẩẪẫẬậ CĈĉ EÊêẾếỀềỂểỄễỆệ GĜĝ HĤĥ IÎî JĴĵ OÔôỐốỒồỔổỖỗỘộ SŜŝ "
                                "UÛû WŴŵ YŶŷ"},
    {"\u0306", "01103041", ABOVE, "AĂăẮắẰằẲẳẴẵẶặ EĔĕ GĞğ IĬĭ OŎŏ UŬŭ ИЙй УЎў"},
    {"\u0308", "1111 3131", ABOVE, "AÄä EËëЁё IÏïΐΪϊЇї OÖö UÜü YÿŸΫΰϋ"},
    {"\u0300", "1220", ABOVE, "AÀàẦầẰằ EÈèỀềЀѐ IÌì OÒòỒồỜờ UÙùỪừ YỲỳ ИЍѝ"},
    {"\u0301", "2032", ABOVE, "AÁáẤấẮắΆά CĆć EÉéẾếΈέ HΉή IÍíΊΐί KЌќ LĹĺ NŃń OÓóỐốỚớΌό RŔŕ SŚś "
                              "UÚúỨứ YÝýΎΰύ ZŹź ΩΏώ ГЃѓ"},
    {"\u0303", "00113041", ABOVE, "AÃãẪẫẴẵ EẼẽỄễ IĨĩ NÑñ OÕõỖỗỠỡ UŨũỮữ YỸỹ"},
    {"\u0304", "1131", ABOVE, "AĀā EĒē IĪī OŌō UŪū"},
    {"\u0307", "2121", ABOVE, "CĊċ EĖė GĠġ Iİ ZŻż"},
    {"\u0309", "12223120", ABOVE, "AẢảẨẩẲẳ EẺẻỂể IỈỉ OỎỏỔổỞở UỦủỬử YỶỷ"},
    {"\u030A", "2011223120", ABOVE, "AÅå UŮů"},
    {"\u030B", "1022 3042", ABOVE, "OŐő UŰű"},
    {"\u030C", "112031", ABOVE, "CČč DĎď EĚě LĽľ NŇň RŘř SŠš TŤť ZŽž"},
    {"\u031B", "455556", 1, "OƠơỚớỜờỞởỠỡỢợ UƯưỨứỪừỬửỮữỰự"},
    {"\u0323", "2020", BELOW, "AẠạẬậẶặ EẸẹỆệ IỊị OỌọỘộỢợ UỤụỰự YỴỵ"},
    {"\u0326", "2110", BELOW, "SȘș TȚț"},
    {"\u0327", "223110", BELOW, "CÇç GĢģ KĶķ LĻļ NŅņ RŖŗ SŞş TŢţ"},
    {"\u0328", "322130", BELOW, "AĄą EĘę IĮį UŲų"},
};
// clang-format on

enum {
    FIRST_OTHER = COUNT(ASCII),
    GLYPH_MISSING = FIRST_OTHER,
    FIRST_ACCENT = FIRST_OTHER + COUNT(OTHERS),
    GLYPH_COUNT = FIRST_ACCENT + COUNT(ACCENTS)
};
static_assert((int)GLYPH_COUNT <= (int)FONT_GLYPHS_MAX, "the atlas has a cell for each glyph");

const char *font_outline(int glyph) {
    if (glyph < FIRST_OTHER) return ASCII[glyph];
    if (glyph < FIRST_ACCENT) return OTHERS[glyph - FIRST_OTHER].outline;
    return glyph < GLYPH_COUNT ? ACCENTS[glyph - FIRST_ACCENT].outline : "";
}

// ---- Finding a character ----

struct character {
    char text[5];
};

// A byte that is not UTF-8 is taken as a character that the font lacks.
static struct character take_character(const char **text) {
    struct character taken = {"\uFFFD"};
    size_t length = utf8_character_length(*text, sizeof taken.text - 1);
    if (length > 0) {
        memcpy(taken.text, *text, length);
        taken.text[length] = '\0';
    }
    *text += length > 0 ? length : 1;
    return taken;
}

// If a group has the character, sets `first` to the first of that group.
static bool find_in_groups(const char *groups, struct character wanted, struct character *first) {
    const char *at = strstr(groups, wanted.text);
    if (!at) return false;
    while (at > groups && at[-1] != ' ') at--;
    *first = take_character(&at);
    return true;
}

static int find_glyph(struct character plain) {
    unsigned char byte = (unsigned char)plain.text[0];
    if (byte <= ' ') return 0;
    if (byte <= '_') return byte - ' ';
    if (byte >= 'a' && byte <= 'z') return byte - 'a' + 'A' - ' ';
    if (find_in_groups(SAME_SHAPES, plain, &plain)) return find_glyph(plain);
    for (int i = 0; i < COUNT(OTHERS); i++)
        if (strstr(OTHERS[i].characters, plain.text)) return FIRST_OTHER + i;
    return GLYPH_MISSING;
}

static void add_accent(struct letter *letter, int accent) {
    if (letter->part_count == LETTER_PARTS_MAX) return;
    int rise = ACCENTS[accent].rise;
    if (rise == ABOVE && letter->parts[letter->part_count - 1].rise == ABOVE) rise += ACCENT_HEIGHT;
    letter->parts[letter->part_count++] = (struct letter_part){FIRST_ACCENT + accent, rise};
}

static bool take_combining_accent(const char **text, struct letter *letter) {
    for (int i = 0; (unsigned char)**text > 0x7F && i < COUNT(ACCENTS); i++) {
        size_t size = strlen(ACCENTS[i].combining);
        if (strncmp(*text, ACCENTS[i].combining, size) != 0) continue;
        add_accent(letter, i);
        *text += size;
        return true;
    }
    return false;
}

struct letter font_take_letter(const char **text) {
    assert(**text);
    const struct character written = take_character(text);
    struct character plain = written;
    struct letter letter = {.part_count = 1};
    for (int i = 0; written.text[1] && i < COUNT(ACCENTS); i++)
        if (find_in_groups(ACCENTS[i].groups, written, &plain) &&
            strcmp(plain.text, written.text) != 0)
            add_accent(&letter, i);
    letter.parts[0].glyph = find_glyph(plain);
    while (take_combining_accent(text, &letter)) continue;
    return letter;
}

struct letter_count font_count_letters(const char *text) {
    struct letter_count count = {0};
    for (; *text; count.all++)
        count.missing += font_take_letter(&text).parts[0].glyph == GLYPH_MISSING;
    return count;
}
